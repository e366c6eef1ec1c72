#include "lib/os/file.h"

#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

enum {
    READ_STEP = 16384,
    WRITE_STEP = 1 << 30
};

bool file_is_missing(const char *path)
{
    struct os_status status;
    return os_stat(path, &status) < 0 && errno == ENOENT;
}

int file_read(const char *path, size_t limit, struct buffer *contents, struct error *error)
{
    cleanup_fd int fd = os_open(path, OS_READ);
    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    for (size_t total = 0; total <= limit;) {
        char *room = buffer_reserve(contents, READ_STEP);
        if (!room)
            return error_memory(error);
        ssize_t length = read(fd, room, READ_STEP);
        if (length == 0)
            return 0;
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return error_errno(error, "cannot read %s", path);
        buffer_commit(contents, (size_t)length);
        total += (size_t)length;
    }
    errno = EFBIG;
    return error_errno(error, "%s is over the limit of %zu KiB", path, limit / 1024);
}

int file_write_all(int fd, const void *bytes, size_t length)
{
    const char *next = bytes;
    while (length > 0) {
        ssize_t written = write(fd, next, length < WRITE_STEP ? (unsigned)length : WRITE_STEP);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return -1;
        next += written;
        length -= (size_t)written;
    }
    return 0;
}

static int fill(int fd, const char *target, const void *bytes, size_t length)
{
    return os_copy_rights(fd, target) < 0 || file_write_all(fd, bytes, length) < 0 ? -1
                                                                                   : os_sync(fd);
}

int file_check_unchanged(const char *path, const struct buffer *old, struct error *error)
{
    cleanup_buffer struct buffer now = {0};
    if (file_read(path, old->length, &now, error) < 0 && error->code != EFBIG)
        return -1;
    if (now.length == old->length &&
        memcmp(buffer_string(&now), buffer_string(old), now.length) == 0)
        return 0;
    error_format(error, 0, "%s was changed by another program meanwhile; try again", path);
    error->code = EAGAIN;
    return -1;
}

int file_replace(const char *path, const void *bytes, size_t length, struct error *error)
{
    return file_update(path, NULL, bytes, length, error);
}

int file_update(const char *path, const struct buffer *old, const void *bytes, size_t length,
                struct error *error)
{
    uint32_t unique = 0;
    cleanup_free char *real = os_real_path(path);
    if ((!real && errno != ENOENT) || os_random(&unique, sizeof unique) < 0)
        return error_errno(error, "cannot write %s", path);
    const char *target = real ? real : path;
    cleanup_free char *draft = text_format("%s.%08x.tmp", target, (unsigned)unique);
    int fd = draft ? os_open(draft, OS_CREATE) : -1;
    if (fd < 0)
        return error_errno(error, "cannot write beside %s", path);
    int result = fill(fd, target, bytes, length);
    close_fd(&fd);
    if (result == 0 && old && file_check_unchanged(target, old, error) < 0)
        result = -1;
    else if (result < 0 || os_rename(draft, target) < 0)
        result = error_errno(error, "cannot write %s", path);
    if (result < 0)
        os_remove(draft);
    return result;
}

int file_make_directories(const char *path, struct error *error)
{
    struct os_status status;
    if (os_stat(path, &status) == 0 && status.kind == OS_DIRECTORY)
        return 0;
    if (!path_is_root(path)) {
        cleanup_free char *parent = path_parent(path);
        if (!parent)
            return error_memory(error);
        if (file_make_directories(parent, error) < 0)
            return -1;
    }
    if (os_make_directory(path) == 0)
        return 0;
    int cause = errno;
    if (cause == EEXIST && os_stat(path, &status) == 0 && status.kind == OS_DIRECTORY)
        return 0;
    errno = cause == EEXIST ? ENOTDIR : cause;
    return error_errno(error, "cannot create %s", path);
}
