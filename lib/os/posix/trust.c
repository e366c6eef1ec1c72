/* Whether another user could have put, or could still put, code at a path. */
#include "lib/os/os.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "lib/os/posix/accounts.h"

/* The user's own group, by the convention of one group for each user with the same name. */
static bool is_private_group(gid_t gid)
{
    cleanup_free struct passwd *user = accounts_find_user(geteuid());
    cleanup_free struct group *group = accounts_find_group(gid);
    if (!user || !group || user->pw_gid != gid || !text_equal(group->gr_name, user->pw_name))
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (!text_equal(*member, user->pw_name))
            return false;
    return true;
}

/* With an access list, the group bits are only a mask over entries that can name anyone. */
static bool group_is_harmless(const char *path, gid_t gid)
{
    if (lgetxattr(path, "system.posix_acl_access", NULL, 0) >= 0)
        return false;
    return (errno == ENODATA || errno == ENOTSUP) && is_private_group(gid);
}

/* Inside a user namespace, root shows as the overflow id, as does the owner of the root itself. */
static bool is_trusted_owner(uid_t owner)
{
    struct stat root;
    return owner == 0 || owner == geteuid() || (stat("/", &root) == 0 && owner == root.st_uid);
}

static int check_one(const char *path, bool is_ancestor, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return error_errno(error, "cannot examine %s", path);
    if (S_ISLNK(status.st_mode))
        return error_set(error, "%s was replaced by a link", path);
    if (!is_trusted_owner(status.st_uid))
        return error_set(error, "%s belongs to another user (uid %u)", path, status.st_uid);
    /* In a sticky directory only an entry's owner can replace it, and that owner was checked. */
    if (is_ancestor && (status.st_mode & S_ISVTX))
        return 0;
    if ((status.st_mode & S_IWOTH) ||
        ((status.st_mode & S_IWGRP) && !group_is_harmless(path, status.st_gid)))
        return error_set(error, "other users can write to %s (chmod go-w fixes that)", path);
    return 0;
}

int os_check_trusted(const char *real_path, struct error *error)
{
    cleanup_free char *path = strdup(real_path);
    for (bool is_ancestor = false; path; is_ancestor = true) {
        if (check_one(path, is_ancestor, error) < 0)
            return -1;
        if (path_is_root(path))
            return 0;
        cleanup_free char *child = path;
        path = path_parent(child);
    }
    return error_memory(error);
}
