/* Follows a path as the caller would, to descriptors that nothing can swap afterwards. */
#ifndef FS_LANDLOCK_BROKER_RESOLVE_H
#define FS_LANDLOCK_BROKER_RESOLVE_H

#include <sys/stat.h>

#include "plugins/fs-landlock/broker/broker.h"
#include "plugins/fs-landlock/broker/fd_link.h"

struct target {
    int parent; /* O_PATH; -1 where the path ends in no name of its own, as with ".." */
    int fd;     /* O_PATH; -1 if the name does not exist */
    char name[NAME_MAX + 1];
    char path[PATH_MAX];  /* as the kernel names it; without a leading slash for a pipe and such */
    struct stat status;   /* of `fd`; else zero */
    bool wants_directory; /* the path ends with a slash */
    bool is_deleted;
    char fdinfo[64]; /* the file in /proc, if a descriptor of the sandbox has led here */
};

#define TARGET_INIT            \
    {                          \
        .parent = -1, .fd = -1 \
    }
#define cleanup_target __attribute__((cleanup(target_close)))

void target_close(struct target *target);
/* Whether a descriptor has led to it that is, or may be, one of O_PATH. Those are not judged. */
bool target_came_by_o_path(const struct target *target);

/* These return 0, or minus an errno. A missing last name is no failure. */
int resolve_path(const struct call *call, int directory, const char *path, bool follows,
                 struct target *target) MUST_CHECK;
/* One name in a directory that the broker has open. It follows no link. */
int resolve_entry(int directory, const char *name, struct target *target) MUST_CHECK;
/* The path, directory and AT_* flags that the call's entry names. */
int resolve_call(const struct call *call, bool follows, struct target *target) MUST_CHECK;
/* Its two steps. */
int read_call_path(const struct call *call, char path[PATH_MAX]) MUST_CHECK;
int resolve_call_path(const struct call *call, const char *path, bool follows,
                      struct target *target) MUST_CHECK;

#endif
