/* The view: what is mounted where in the sandbox. It is planned without side effects. */
#ifndef FS_BWRAP_VIEW_H
#define FS_BWRAP_VIEW_H

#include <warden/plugin.h>

#include "lib/table.h"

enum mount_kind {
    MOUNT_SYSTEM,  /* the system's programs, libraries and parts of /etc */
    MOUNT_RUNTIME, /* the command's own installation, and WARDEN_PATH_READ items */
    MOUNT_GRANT,   /* filesystem.read and filesystem.write */
    MOUNT_PRIVATE, /* a server's private folder */
    MOUNT_VIRTUAL, /* /tmp, /dev, /proc and composed files: nothing of the host */
};

struct view_mount {
    enum mount_kind kind;
    char *path;   /* in the sandbox, with no link in it */
    char *source; /* on the host, with no link in it; NULL for MOUNT_VIRTUAL */
    int fd;       /* O_PATH of the source; -1 while a write grant is still to be created */
    bool writable;
    bool is_directory;
    const struct warden_rule *rule; /* for MOUNT_GRANT */
    char *reason;                   /* for people */
};

struct view {
    struct list mounts; /* of struct view_mount, parents before children */
    struct table by_path; /* holds the mounts themselves */
};

/* The mount that decides a clean path with no link in it: the longest match. NULL if none does. */
const struct view_mount *view_find(const struct view *view, const char *path);

#endif
