#include "cli/commands/prune/unmounted.h"

#include "lib/os/os.h"
#include "lib/os/path.h"

/* A desktop removes a drive's mount point with it, so there is no empty directory to go by. */
static const char *const mount_directories[] = {"/media", "/run/media", "/mnt"};

/* NULL if even the root is missing, as that of a Windows drive can be. */
static char *existing_ancestor(const char *path, struct os_status *status)
{
    char *directory = path_parent(path);
    while (directory && os_stat(directory, status) < 0) {
        cleanup_free char *missing = directory;
        directory = errno != ENOENT || path_is_root(missing) ? NULL : path_parent(missing);
    }
    return directory;
}

static bool is_empty(const char *directory)
{
    cleanup_list struct list names = {0};
    return os_list_directory(directory, &names) < 0 || names.count == 0;
}

bool may_be_unmounted(const char *missing)
{
    struct os_status found;
    struct os_status above;
    cleanup_free char *ancestor = existing_ancestor(missing, &found);
    if (!ancestor)
        return true;
    for (size_t i = 0; i < COUNT(mount_directories); i++)
        if (path_below(mount_directories[i], missing) &&
            (os_stat(mount_directories[i], &above) < 0 || above.device == found.device))
            return true;
    /* Deleting the last file of a folder leaves that empty too. */
    const char *rest = path_below(ancestor, missing);
    return !rest || (strchr(rest, '/') && is_empty(ancestor));
}
