/* A target wraps syscall(), and may wrap open() and readlink(), so this file does without them. */
#include "tests/fuzz/temporary_root.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "lib/base/text.h"
#include "lib/os/file.h"

long __real_syscall(long number, ...);

static char *directory;
static int root = -1;

static int open_from(int from, const char *path, int flags, unsigned resolve)
{
    struct open_how how = {(unsigned)flags, flags & O_CREAT ? 0700 : 0, resolve};
    long fd = -1;
    /* EAGAIN: a rename anywhere on the machine has met a "..". */
    do
        fd = __real_syscall(SYS_openat2, from, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN);
    return (int)fd;
}

static void remove_entries(int parent, const char *name)
{
    DIR *listing = fdopendir(open_from(parent, name, O_DIRECTORY, RESOLVE_NO_SYMLINKS));
    if (!listing)
        abort();
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
            unlinkat(dirfd(listing), entry->d_name, 0) == 0)
            continue;
        remove_entries(dirfd(listing), entry->d_name);
        if (unlinkat(dirfd(listing), entry->d_name, AT_REMOVEDIR) < 0)
            abort();
    }
    closedir(listing);
}

void temporary_root_empty(void)
{
    remove_entries(temporary_root(), ".");
}

static void remove_root(void)
{
    temporary_root_empty();
    rmdir(directory);
}

/* In memory, because a target may make its files anew for each input. */
int temporary_root(void)
{
    char made[] = "/dev/shm/warden-root-XXXXXX";
    if (root < 0 && (!mkdtemp(made) || !(directory = realpath(made, NULL)) ||
                     (root = open_from(AT_FDCWD, made, O_PATH, 0)) < 0 || atexit(remove_root) != 0))
        abort();
    return root;
}

int temporary_root_open(const char *path, int flags, unsigned resolve)
{
    return open_from(temporary_root(), path, flags, resolve | RESOLVE_IN_ROOT);
}

void temporary_root_write(const char *path, const void *bytes, size_t length)
{
    cleanup_fd int fd = temporary_root_open(path, O_WRONLY | O_CREAT | O_TRUNC, 0);
    if (fd < 0 || file_write_all(fd, bytes, length) < 0)
        abort();
}

static int add_entry(const struct root_entry *entry)
{
    if (S_ISLNK(entry->type))
        return symlinkat(entry->text, temporary_root(), entry->path);
    if (S_ISDIR(entry->type))
        return mkdirat(temporary_root(), entry->path, 0700);
    if (!entry->text)
        return mknodat(temporary_root(), entry->path, entry->type | 0700, 0);
    temporary_root_write(entry->path, entry->text, strlen(entry->text));
    return 0;
}

void temporary_root_add(const struct root_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (add_entry(&entries[i]) < 0)
            abort();
}

/* What has no name keeps the kernel's, such as "socket:[1]". Any other file outside aborts. */
bool temporary_root_path(int fd, char path[PATH_MAX])
{
    char link[32], real[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (__real_syscall(SYS_readlinkat, AT_FDCWD, link, real, sizeof real - 1) < 0)
        return false;
    const char *rest = text_after(real, directory);
    if (!rest && *real == '/' && !text_after(real, "/memfd:"))
        abort();
    stpcpy(path, !rest ? real : *rest ? rest : "/");
    return true;
}
