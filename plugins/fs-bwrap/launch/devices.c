#include "plugins/fs-bwrap/launch/devices.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include "plugins/fs-bwrap/tree.h"

static const char *const nodes[DEVICE_COUNT] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty",
};

static const struct {
    const char *path;
    const char *target;
} links[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

/* A read-only device can still be written. Its owner and mode cannot, not by root either. */
int devices_copy(int trees[DEVICE_COUNT])
{
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        trees[i] = tree_copy(AT_FDCWD, nodes[i], 0);
        if (trees[i] < 0 || tree_restrict(trees[i], MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID) < 0)
            return -1;
    }
    return 0;
}

/* A grant may have put a link or a device at one of these names already. */
static bool has_failed(int result)
{
    return result < 0 && errno != EEXIST;
}

int devices_install(const int trees[DEVICE_COUNT])
{
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        if (has_failed(mknod(nodes[i], S_IFREG | 0444, 0)) ||
            syscall(SYS_move_mount, trees[i], "", AT_FDCWD, nodes[i], MOVE_MOUNT_F_EMPTY_PATH) < 0)
            return -1;
    for (size_t i = 0; i < COUNT(links); i++)
        if (has_failed(symlink(links[i].target, links[i].path)))
            return -1;
    if (has_failed(mkdir("/dev/pts", 0755)))
        return -1;
    return (int)syscall(SYS_mount, "devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC,
                        "newinstance,ptmxmode=0666,mode=620");
}
