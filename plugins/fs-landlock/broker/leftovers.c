#include "plugins/fs-landlock/broker/leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/os/os.h"
#include "plugins/fs-landlock/broker/fd_link.h"
#include "plugins/fs-landlock/shared/broker_protocol.h"

enum {
    DEPTH_LIMIT = 512,
    SWEEP_US = 1000000, /* a start waits this long at most, and the next one goes on */
};

static void remove_at(int parent, const char *name, int depth, int64_t deadline)
{
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR || depth > DEPTH_LIMIT)
        return;
    cleanup_fd int fd = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 || chmod(fd_link(fd).text, 0700) < 0 ? NULL : opendir(fd_link(fd).text);
    if (!directory)
        return;
    for (const struct dirent *entry; os_steady_time() < deadline && (entry = readdir(directory));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            remove_at(fd, entry->d_name, depth + 1, deadline);
    closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void leftovers_remove(const char *path)
{
    remove_at(AT_FDCWD, path, 0, INT64_MAX);
}

/* Only tmp can be large. The mark has to outlast it, so that the next run goes on with the rest. */
static void remove_run(int parent, const char *name, int run, int64_t deadline)
{
    remove_at(run, "tmp", 0, deadline);
    if (os_steady_time() < deadline)
        remove_at(parent, name, 0, INT64_MAX);
}

void leftovers_remove_own_run(const char *path)
{
    cleanup_fd int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0)
        remove_run(AT_FDCWD, path, fd, INT64_MAX);
}

/* The mark comes first: without it, a free lock may be that of a run which is just starting. */
static void remove_if_killed(int parent, const char *name, int64_t deadline)
{
    struct stat status;
    cleanup_fd int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != geteuid() ||
        fstatat(fd, RUN_DIRECTORY_MARK, &status, AT_SYMLINK_NOFOLLOW) < 0 || os_try_lock(fd) < 0)
        return;
    remove_run(parent, name, fd, deadline);
}

void leftovers_remove_killed_runs(const char *parent)
{
    int64_t deadline = os_steady_time() + SWEEP_US;
    DIR *directory = opendir(parent);
    if (!directory)
        return;
    for (const struct dirent *entry; os_steady_time() < deadline && (entry = readdir(directory));)
        if (text_after(entry->d_name, RUN_DIRECTORY_PREFIX))
            remove_if_killed(dirfd(directory), entry->d_name, deadline);
    closedir(directory);
}
