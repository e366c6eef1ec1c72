/* A temporary folder that stands for "/". Any failure to make or remove it aborts. */
#ifndef TESTS_FUZZ_TEMPORARY_ROOT_H
#define TESTS_FUZZ_TEMPORARY_ROOT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a row leaves out the last members */
struct root_entry {
    mode_t type;
    const char *path;
    const char *text; /* of a file, or the target of a link */
    int mark;         /* for the fuzz target */
};

/* The folder's descriptor. The first call makes it, and it is removed at the exit. */
int temporary_root(void);
/* A path here has no leading slash, and no link on its way. */
void temporary_root_add(const struct root_entry *entries, size_t count);
void temporary_root_write(const char *path, const void *bytes, size_t length);
void temporary_root_empty(void);
/* Neither a link nor ".." leads out. `resolve` has further RESOLVE_* flags. -1 with errno. */
int temporary_root_open(const char *path, int flags, unsigned resolve);
/* The path of an open file, from the folder. False with errno if it is too long. */
bool temporary_root_path(int fd, char path[PATH_MAX]);

#endif
