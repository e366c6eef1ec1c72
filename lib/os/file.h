/* Whole files, on top of the platform layer. */
#ifndef LIB_OS_FILE_H
#define LIB_OS_FILE_H

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* True only if it is known not to exist, and so false after any other error. Follows links. */
bool file_is_missing(const char *path);
/* Appends the file to `contents`. A file of more than `limit` bytes fails with EFBIG. */
int file_read(const char *path, size_t limit, struct buffer *contents,
              struct error *error) MUST_CHECK;
/* Writes every byte, or sets errno. */
int file_write_all(int fd, const void *bytes, size_t length) MUST_CHECK;
/*
 * Gives the file new contents in one step: a crash or a full disk leaves the old ones. A link is
 * followed and the owner and the mode are kept. A file that is new is private to the user.
 */
int file_replace(const char *path, const void *bytes, size_t length,
                 struct error *error) MUST_CHECK;
/* The same, but it fails with EAGAIN unless the file still holds `old` just before that step. */
int file_update(const char *path, const struct buffer *old, const void *bytes, size_t length,
                struct error *error) MUST_CHECK;
/* That comparison alone. */
int file_check_unchanged(const char *path, const struct buffer *old,
                         struct error *error) MUST_CHECK;
/* Makes a clean path and its missing parents, private to the user. */
int file_make_directories(const char *path, struct error *error) MUST_CHECK;

#endif
