/* Changes the mounts of a sandbox that has been built. */
#ifndef FS_BWRAP_GUARD_MOUNTS_H
#define FS_BWRAP_GUARD_MOUNTS_H

#include "lib/error.h"
#include "lib/list.h"
#include "plugins/fs-bwrap/sandbox.h"

enum step_kind {
    STEP_HIDE,
    STEP_PROTECT,
    STEP_PIN, /* makes a directory or a link impossible to rename or remove */
};

enum step_outcome {
    STEP_GONE, /* the sandbox has nothing at that path */
    STEP_NEEDLESS,
    STEP_DONE,
};

/* The file that was last pinned at a path. */
struct pin {
    dev_t device;
    ino_t inode;
};

struct step {
    enum step_kind kind;
    const char *path;
    struct list kept; /* of struct view_mount: those below `path` that stay as they are */
    struct pin *pin;  /* for STEP_PIN */
    enum step_outcome outcome;
};

/* Start with {.attic = -1}, and set `sandbox`. */
struct mounts {
    struct sandbox sandbox;
    int attic; /* where the pins are kept */
    unsigned slots;
};

/* Carries out a list of struct step, in order. */
int mounts_run(struct mounts *mounts, const struct list *steps, struct error *error) MUST_CHECK;

#endif
