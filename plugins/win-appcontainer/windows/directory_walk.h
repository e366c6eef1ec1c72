/* Visits a tree, parents first, and never follows a link. */
#ifndef WIN_APPCONTAINER_WINDOWS_DIRECTORY_WALK_H
#define WIN_APPCONTAINER_WINDOWS_DIRECTORY_WALK_H

#include "plugins/win-appcontainer/windows/acl.h"

/* What `visit` returns to leave out all that lies below a directory. */
#define WALK_SKIP 1

struct walk {
    /* `object` is NULL, and the last error set, for what the user has no right to examine. */
    int (*visit)(void *context, const char *path, const struct file_object *object,
                 struct error *error);
    void *context;
    bool shallow; /* the root alone */
    /* Optional. A file of which it says so is not opened. */
    bool (*is_unchanged)(void *context, const char *path, const struct file_stamp *stamp);
    bool is_strict; /* what the user may not examine or list is an error */
};

/* What is gone by the time it is reached is left out, the root too. */
int walk_tree(const struct walk *walk, const char *root, struct error *error) MUST_CHECK;

#endif
