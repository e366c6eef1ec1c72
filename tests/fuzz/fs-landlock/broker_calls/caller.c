/* Stands in for the calls by which the broker reaches a process. None of them is made. */
#include "tests/fuzz/fs-landlock/broker_calls/caller.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "lib/base/text.h"
#include "plugins/fs-landlock/broker/fd_link.h"
#include "tests/fuzz/temporary_root.h"

struct caller caller;

ssize_t __wrap_process_vm_readv(pid_t id, const struct iovec *local, unsigned long count,
                                const struct iovec *remote);
ssize_t __wrap_process_vm_writev(pid_t id, const struct iovec *local, unsigned long count,
                                 const struct iovec *remote);
int __wrap_ioctl(int fd, unsigned long request, const void *argument);
int __real_openat64(int from, const char *name, int flags, ...);
int __wrap_openat64(int from, const char *name, int flags, mode_t mode);
ssize_t __real_readlinkat(int from, const char *name, char *target, size_t size);
ssize_t __wrap_readlinkat(int from, const char *name, char *target, size_t size);
DIR *__real_opendir(const char *path);
DIR *__wrap_opendir(const char *path);
int __wrap_waitid(idtype_t type, id_t id);
pid_t __wrap_getpgid(pid_t id);
int __wrap_kill(pid_t id);

size_t caller_store(const struct buffer *bytes)
{
    size_t start = caller.used;
    if (bytes->length >= sizeof caller.memory - start)
        return 0;
    memcpy(caller.memory + start, buffer_string(bytes), bytes->length + 1);
    caller.used += bytes->length + 1;
    return CALLER_MEMORY + start;
}

int caller_give(int fd)
{
    for (int i = 0; fd >= 0 && i < CALLER_DESCRIPTORS; i++)
        if (caller.fds[i] < 0) {
            caller.fds[i] = fd;
            return i;
        }
    close_fd(&fd);
    errno = EMFILE;
    return -1;
}

int caller_fd(long number)
{
    return number >= 0 && number < CALLER_DESCRIPTORS ? caller.fds[number] : -1;
}

static char *memory_at(pid_t id, const struct iovec *range)
{
    uintptr_t start = (uintptr_t)range->iov_base - CALLER_MEMORY;
    if (id != CALLER_ID)
        abort();
    errno = EFAULT;
    return start < CALLER_MEMORY && range->iov_len <= CALLER_MEMORY - start ? caller.memory + start
                                                                            : NULL;
}

ssize_t __wrap_process_vm_readv(pid_t id, const struct iovec *local, unsigned long count,
                                const struct iovec *remote)
{
    const char *memory = memory_at(id, remote);
    if (!memory || count != 1)
        return -1;
    memcpy(local->iov_base, memory, remote->iov_len);
    return (ssize_t)remote->iov_len;
}

ssize_t __wrap_process_vm_writev(pid_t id, const struct iovec *local, unsigned long count,
                                 const struct iovec *remote)
{
    char *memory = memory_at(id, remote);
    if (!memory || count != 1)
        return -1;
    memcpy(memory, local->iov_base, remote->iov_len);
    return (ssize_t)remote->iov_len;
}

int __wrap_ioctl(int fd, unsigned long request, const void *argument)
{
    const struct seccomp_notif_addfd *addition = argument;
    (void)fd;
    if (request == SECCOMP_IOCTL_NOTIF_SEND) {
        caller.answers++;
        return 0;
    }
    if (request != SECCOMP_IOCTL_NOTIF_ADDFD)
        abort();
    int number = caller_give(dup((int)addition->srcfd));
    caller.answers += number >= 0 && (addition->flags & SECCOMP_ADDFD_FLAG_SEND);
    return number;
}

/* The descriptor that a name in /proc leads to. False if it is no such link. */
static bool find_proc_link(int from, const char *name, int *fd)
{
    const char *number = text_after(name, "7/fd/");
    *fd = number ? caller_fd(strtol(number, NULL, 10)) : caller.directory;
    return from == caller.proc && (number || text_equal(name, "7/cwd"));
}

int __wrap_openat64(int from, const char *name, int flags, mode_t mode)
{
    char path[PATH_MAX];
    int fd = -1;
    if (find_proc_link(from, name, &fd))
        return __real_openat64(AT_FDCWD, fd_link(fd).text, flags);
    if (*name == '/' || (strchr(name, '/') && strstr(name, "..")))
        abort();
    if (text_equal(name, "..") && temporary_root_path(from, path) && text_equal(path, "/"))
        name = ".";
    return __real_openat64(from, name, flags, mode);
}

ssize_t __wrap_readlinkat(int from, const char *name, char *target, size_t size)
{
    char path[PATH_MAX];
    int fd = -1;
    const char *own = text_after(name, "/proc/self/fd/");
    if (!own && !find_proc_link(from, name, &fd))
        return __real_readlinkat(from, name, target, size);
    if (!temporary_root_path(own ? (int)strtol(own, NULL, 10) : fd, path))
        return -1;
    size_t length = strnlen(path, size);
    memcpy(target, path, length);
    return (ssize_t)length;
}

/* libFuzzer lists its own directories with this too. */
DIR *__wrap_opendir(const char *path)
{
    if (!text_after(path, "/proc"))
        return __real_opendir(path);
    int fd = temporary_root_open(path, O_DIRECTORY, 0);
    return fd < 0 ? NULL : fdopendir(fd);
}

int __wrap_waitid(idtype_t type, id_t id)
{
    errno = ECHILD;
    return type == P_PID && id == CALLER_ID ? 0 : -1;
}

pid_t __wrap_getpgid(pid_t id)
{
    return id;
}

int __wrap_kill(pid_t id)
{
    if (id != CALLER_ID)
        abort();
    return 0;
}
