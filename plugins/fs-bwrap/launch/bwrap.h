/* Finding bubblewrap, and telling it what to build. */
#ifndef FS_BWRAP_BWRAP_H
#define FS_BWRAP_BWRAP_H

#include "lib/buffer.h"
#include "lib/error.h"
#include "plugins/fs-bwrap/view.h"

struct bwrap {
    char *path;
    char version[32];
    /* Options that older versions lack. The boundary does not depend on them. */
    bool has_bind_fd;
    bool has_disable_userns;
    bool has_size;
};

/* Looks in fixed places, never in PATH. The error says how to mend what is wrong. */
int bwrap_find(struct bwrap *bwrap, struct error *error) MUST_CHECK;
/* Appends the options for --args, each ending with a NUL. They name the steps' descriptors. */
void bwrap_options(const struct bwrap *bwrap, const struct view *view, uint64_t tmpfs_bytes,
                   struct buffer *options);

#endif
