#include "plugins/fs-bwrap/observer/caller.h"

#include <fcntl.h>
#include <sys/uio.h>

#include "lib/path.h"

enum {
    /* Divides every page size, so that no read runs on into a page that is not mapped. */
    READ_STEP = 1024,
    PROC_NAME = 48,
};

int caller_read(pid_t thread, uint64_t address, void *bytes, size_t length)
{
    struct iovec local = {bytes, length};
    struct iovec remote = {(void *)(uintptr_t)address, length};
    return process_vm_readv(thread, &local, 1, &remote, 1, 0) == (ssize_t)length ? 0 : -1;
}

int caller_read_path(pid_t thread, uint64_t address, char path[PATH_MAX])
{
    for (size_t length = 0; address && length < PATH_MAX;) {
        size_t step = READ_STEP - (address + length) % READ_STEP;
        if (step > PATH_MAX - length)
            step = PATH_MAX - length;
        if (caller_read(thread, address + length, path + length, step) < 0)
            return -1;
        if (memchr(path + length, '\0', step))
            return 0;
        length += step;
    }
    return -1;
}

static int read_link(const char *link, char target[PATH_MAX])
{
    ssize_t length = readlink(link, target, PATH_MAX);
    if (length <= 0 || length == PATH_MAX)
        return -1;
    target[length] = '\0';
    return 0;
}

int caller_descriptor(pid_t thread, int fd, char target[PATH_MAX])
{
    char link[PROC_NAME];
    if (fd == AT_FDCWD)
        snprintf(link, sizeof link, "/proc/%d/cwd", thread);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", thread, fd);
    return read_link(link, target);
}

static pid_t process_of(pid_t thread)
{
    char name[PROC_NAME];
    char status[256] = "";
    snprintf(name, sizeof name, "/proc/%d/status", thread);
    cleanup_fd int fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, status, sizeof status - 1) < 0)
        return thread;
    const char *line = strstr(status, "\nTgid:");
    return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : thread;
}

/* The executable names a process better than its `comm`, which is often "MainThread". */
void caller_identify(pid_t thread, struct identity *identity)
{
    if (identity->thread == thread)
        return;
    char link[PROC_NAME];
    char executable[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", thread);
    snprintf(identity->name, sizeof identity->name, "%.*s", NAME_MAX,
             read_link(link, executable) < 0 ? "unknown" : path_name(executable));
    identity->thread = thread;
    identity->process = process_of(thread);
}
