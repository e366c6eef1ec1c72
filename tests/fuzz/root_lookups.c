/* Makes the product take each absolute path from the temporary root. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "lib/base/text.h"
#include "tests/fuzz/temporary_root.h"

int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, mode_t mode);
int __wrap_lstat64(const char *path, struct stat *status);
ssize_t __wrap_readlink(const char *path, char *target, size_t size);
long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

/* The product makes such a link of a descriptor that it has, and never of an input. */
int __wrap_open64(const char *path, int flags, mode_t mode)
{
    return text_after(path, "/proc/self/fd/") ? __real_open64(path, flags, mode)
                                              : temporary_root_open(path, flags, 0);
}

int __wrap_lstat64(const char *path, struct stat *status)
{
    cleanup_fd int fd = temporary_root_open(path, O_PATH | O_NOFOLLOW, 0);
    return fd < 0 ? -1 : fstat(fd, status);
}

ssize_t __wrap_readlink(const char *path, char *target, size_t size)
{
    cleanup_fd int fd = temporary_root_open(path, O_PATH | O_NOFOLLOW, 0);
    return fd < 0 ? -1 : __real_syscall(SYS_readlinkat, fd, "", target, size);
}

static int open_how(int from, const char *path, const struct open_how *how)
{
    char base[PATH_MAX] = "";
    if (*path != '/' && !temporary_root_path(from, base))
        return -1;
    cleanup_free char *whole = text_format("%s/%s", base, path);
    if (!whole)
        abort();
    return temporary_root_open(whole, (int)how->flags, (unsigned)how->resolve);
}

long __wrap_syscall(long number, ...)
{
    va_list arguments;
    if (number != SYS_openat2)
        abort();
    va_start(arguments, number);
    int from = va_arg(arguments, int);
    const char *path = va_arg(arguments, const char *);
    const struct open_how *how = va_arg(arguments, const struct open_how *);
    va_end(arguments);
    return open_how(from, path, how);
}
