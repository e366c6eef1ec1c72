#include "linux/tracer/tracee.h"

#include <fcntl.h>
#include <sys/uio.h>

enum {
    /* Divides every page size, so that no read runs on into a page that is not mapped. */
    READ_STEP = 1024,
    PROC_NAME = 48,
};

/* The default filter of Docker 20.10 allows ptrace, but not process_vm_readv and its like. */
static int open_memory_instead(struct tracee tracee, int flags)
{
    char name[PROC_NAME];
    if (errno != EPERM && errno != ENOSYS)
        return -1;
    (void)snprintf(name, sizeof name, "%d/mem", tracee.thread);
    return openat(tracee.proc, name, flags | O_CLOEXEC);
}

int tracee_read(struct tracee tracee, uint64_t address, void *bytes, size_t length)
{
    struct iovec local = {bytes, length};
    struct iovec remote = {(void *)(uintptr_t)address, length};
    ssize_t count = process_vm_readv(tracee.thread, &local, 1, &remote, 1, 0);
    cleanup_fd int memory = count < 0 ? open_memory_instead(tracee, O_RDONLY) : -1;
    if (memory >= 0)
        count = pread(memory, bytes, length, (off_t)address);
    return count == (ssize_t)length ? 0 : -1;
}

int tracee_write(struct tracee tracee, uint64_t address, const void *bytes, size_t length)
{
    struct iovec local = {(void *)bytes, length};
    struct iovec remote = {(void *)(uintptr_t)address, length};
    ssize_t count = process_vm_writev(tracee.thread, &local, 1, &remote, 1, 0);
    cleanup_fd int memory = count < 0 ? open_memory_instead(tracee, O_WRONLY) : -1;
    if (memory >= 0)
        count = pwrite(memory, bytes, length, (off_t)address);
    return count == (ssize_t)length ? 0 : -1;
}

int tracee_read_path(struct tracee tracee, uint64_t address, char path[PATH_MAX])
{
    for (size_t length = 0; address && length < PATH_MAX;) {
        size_t step = READ_STEP - (address + length) % READ_STEP;
        if (step > PATH_MAX - length)
            step = PATH_MAX - length;
        if (tracee_read(tracee, address + length, path + length, step) < 0)
            return -1;
        if (memchr(path + length, '\0', step))
            return 0;
        length += step;
    }
    return -1;
}

int tracee_directory(struct tracee tracee, int fd, char path[PATH_MAX])
{
    char name[PROC_NAME];
    if (fd == AT_FDCWD)
        (void)snprintf(name, sizeof name, "%d/cwd", tracee.thread);
    else
        (void)snprintf(name, sizeof name, "%d/fd/%d", tracee.thread, fd);
    ssize_t length = readlinkat(tracee.proc, name, path, PATH_MAX);
    if (length <= 0 || length == PATH_MAX || *path != '/')
        return -1;
    path[length] = '\0';
    return 0;
}

int tracee_open_root(struct tracee tracee)
{
    char name[PROC_NAME];
    (void)snprintf(name, sizeof name, "%d/root", tracee.thread);
    return openat(tracee.proc, name, O_PATH | O_CLOEXEC);
}

int tracee_read_proc(struct tracee tracee, const char *name, char *text, size_t size)
{
    char path[PROC_NAME];
    (void)snprintf(path, sizeof path, "%d/%s", tracee.thread, name);
    cleanup_fd int fd = openat(tracee.proc, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (length < 0)
        return -1;
    text[length] = '\0';
    return 0;
}

uint64_t tracee_status(struct tracee tracee, const char *field, int base)
{
    char status[4096];
    char label[PROC_NAME];
    (void)snprintf(label, sizeof label, "\n%s:", field);
    if (tracee_read_proc(tracee, "status", status, sizeof status) < 0)
        return 0;
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}
