/* The guard: inside the view, it hides secrets and keeps read-only what runs later outside. */
#ifndef FS_BWRAP_GUARD_H
#define FS_BWRAP_GUARD_H

#include "plugins/fs-bwrap/sandbox.h"
#include "plugins/fs-bwrap/view.h"

struct guard;

enum cover {
    COVER_NONE,
    COVER_READ_ONLY,
    COVER_HIDDEN
};

struct guard_verdict {
    enum cover cover;
    const char *reason; /* lives as long as the guard */
    bool secret;
    bool grantable; /* naming the path exactly in a grant would lift the cover */
};

/* Claims filesystem.deny and takes the path items that hide or protect. NULL after an error. */
struct guard *guard_plan(const struct warden_host *host, const struct view *view) MUST_CHECK;
/* Watches and searches the grants on the host. It can run while the sandbox is being built. */
int guard_search(struct guard *guard) MUST_CHECK;
/* Covers what was found, and from now on covers again whatever appears or is replaced. */
int guard_apply(struct guard *guard, const struct sandbox *sandbox) MUST_CHECK;
/* Judges a clean path with no link in it, whether or not it is in the view. Any thread. */
struct guard_verdict guard_judge(struct guard *guard, const char *path);
/* Answers WARDEN_ASK_GRANTS, after guard_search(). */
int guard_describe(struct guard *guard) MUST_CHECK;
void guard_free(struct guard *guard);

#endif
