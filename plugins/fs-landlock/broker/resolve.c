#include "plugins/fs-landlock/broker/resolve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "plugins/fs-landlock/broker/notify.h"
#include "plugins/fs-landlock/broker/processes.h"

#define DELETED " (deleted)"

enum {
    LINK_LIMIT = 40, /* the kernel's */
    PROC_ROOT_INODE = 1,
    FDINFO_SIZE = 160,
};

struct walk {
    const struct call *call;
    struct target *target; /* its `fd` is where the walk stands */
    char pending[2 * PATH_MAX];
    const char *rest;
    bool follows;
    int links;
};

void target_close(struct target *target)
{
    close_fd(&target->parent);
    close_fd(&target->fd);
}

/* One read gives the flags and the file, so a descriptor cannot be swapped between them. */
static bool read_fdinfo(const char *path, unsigned long *flags, char file[FDINFO_SIZE])
{
    char text[FDINFO_SIZE] = "";
    cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *rest = fd < 0 || read(fd, text, sizeof text - 1) < 0 ? NULL : strstr(text, "\nflags:");
    char *inode = rest ? strstr(rest, "\nino:") : NULL;
    char *end = inode ? strchr(inode + 1, '\n') : NULL;
    if (!end)
        return false;
    *end = '\0';
    *flags = strtoul(rest + strlen("\nflags:"), &rest, 8);
    stpcpy(file, rest); /* the lines "mnt_id" and "ino" */
    return true;
}

bool target_came_by_o_path(const struct target *target)
{
    char path[sizeof target->fdinfo], held[FDINFO_SIZE], found[FDINFO_SIZE];
    unsigned long flags = 0;
    if (target->parent >= 0 || !*target->fdinfo)
        return false;
    (void)snprintf(path, sizeof path, "/proc/self/fdinfo/%d", target->fd);
    return !read_fdinfo(path, &flags, found) || !read_fdinfo(target->fdinfo, &flags, held) ||
           (flags & O_PATH) || !text_equal(held, found);
}

static int read_link(int directory, const char *name, char text[PATH_MAX])
{
    ssize_t length = readlinkat(directory, name, text, PATH_MAX);
    if (length <= 0 || length == PATH_MAX)
        return length < 0 ? -errno : -ENAMETOOLONG;
    text[length] = '\0';
    return 0;
}

static int stand_at(struct target *target, int fd)
{
    if (fd < 0)
        return -errno;
    target_close(target);
    target->fd = fd;
    *target->fdinfo = '\0';
    return (int)result_of(fstat(fd, &target->status));
}

static int open_descriptor(const struct call *call, int fd, struct target *target)
{
    char name[48];
    if (fd == AT_FDCWD)
        (void)snprintf(name, sizeof name, "%d/cwd", call->tracee.thread);
    else
        (void)snprintf(name, sizeof name, "%d/fd/%d", call->tracee.thread, fd);
    int result = stand_at(target, openat(call->broker->proc, name, O_PATH | O_CLOEXEC));
    if (fd != AT_FDCWD)
        (void)snprintf(target->fdinfo, sizeof target->fdinfo, "/proc/%d/fdinfo/%d",
                       call->tracee.thread, fd);
    return result == -ENOENT ? -EBADF : result;
}

/* A secret that the user has replaced keeps its name, and so its mask. */
static int name_file(struct target *target)
{
    struct stat named;
    int result = read_link(AT_FDCWD, fd_link(target->fd).text, target->path);
    if (result < 0 || !text_ends(target->path, DELETED))
        return result;
    bool exists = lstat(target->path, &named) == 0;
    /* Then nothing tells whether the suffix is a part of the name. */
    if (!exists && errno == EACCES)
        return -EACCES;
    target->is_deleted =
        !exists || named.st_ino != target->status.st_ino || named.st_dev != target->status.st_dev;
    if (target->is_deleted)
        target->path[strlen(target->path) - strlen(DELETED)] = '\0';
    return 0;
}

static bool is_named(int fd, const char *path)
{
    struct stat status, named;
    return fstat(fd, &status) == 0 && lstat(path, &named) == 0 && named.st_ino == status.st_ino &&
           named.st_dev == status.st_dev;
}

static int name_entry(struct target *target)
{
    int result = read_link(AT_FDCWD, fd_link(target->parent).text, target->path);
    if (result < 0)
        return result;
    /* The sandbox can make a link that is called as the kernel calls a removed directory. */
    if (text_ends(target->path, DELETED) && !is_named(target->parent, target->path))
        return -ENOENT;
    size_t length = path_is_root(target->path) ? 0 : strlen(target->path);
    if (length + strlen(target->name) + 2 > PATH_MAX)
        return -ENAMETOOLONG;
    (void)snprintf(target->path + length, PATH_MAX - length, "/%s", target->name);
    return 0;
}

/* Goes on with `text`, in place of the name that was taken last. */
static int substitute(struct walk *walk, const char *text)
{
    char pending[sizeof walk->pending];
    struct target *target = walk->target;
    if (++walk->links > LINK_LIMIT)
        return -ELOOP;
    if (snprintf(pending, sizeof pending, "%s%s", text, walk->rest) >= (int)sizeof pending)
        return -ENAMETOOLONG;
    walk->rest = memcpy(walk->pending, pending, strlen(pending) + 1);
    return stand_at(target,
                    *text == '/' ? open("/", O_PATH | O_CLOEXEC) : steal_fd(&target->parent));
}

/* In /proc, "self" would be the broker, and a link such as "fd/1" leads to a file, not to a name.
 */
static int follow_proc_link(struct walk *walk)
{
    struct target *target = walk->target;
    struct stat parent;
    char text[PATH_MAX];
    int result = fstat(target->parent, &parent) < 0 ? -errno : name_entry(target);
    if (result < 0)
        return result;
    if (parent.st_ino != PROC_ROOT_INODE) {
        if (!process_is_inside(process_of_path(target->path)))
            return -ENOENT;
        if (++walk->links > LINK_LIMIT)
            return -ELOOP;
        result = stand_at(target, openat(target->parent, target->name, O_PATH | O_CLOEXEC));
        const char *fd = strstr(target->path, "/fd/");
        if (fd)
            (void)snprintf(target->fdinfo, sizeof target->fdinfo, "%.*s/fdinfo/%.10s",
                           (int)(fd - target->path), target->path, target->name);
        return result;
    }
    if (text_equal(target->name, "self"))
        (void)snprintf(text, sizeof text, "%d", call_process(walk->call));
    else if (text_equal(target->name, "thread-self"))
        (void)snprintf(text, sizeof text, "%d/task/%d", call_process(walk->call),
                       walk->call->tracee.thread);
    else if ((result = read_link(target->fd, "", text)) < 0)
        return result;
    return substitute(walk, text);
}

static int follow_link(struct walk *walk)
{
    struct statfs filesystem;
    char text[PATH_MAX];
    if (fstatfs(walk->target->fd, &filesystem) < 0)
        return -errno;
    if (filesystem.f_type == PROC_SUPER_MAGIC)
        return follow_proc_link(walk);
    int result = read_link(walk->target->fd, "", text);
    return result < 0 ? result : substitute(walk, text);
}

static int note_missing(const struct walk *walk, bool is_last)
{
    struct broker *broker = walk->call->broker;
    if (is_last || name_entry(walk->target) == 0) {
        broker->missing_length = strlen(walk->target->path);
        (void)snprintf(broker->missing, sizeof broker->missing, "%s%s", walk->target->path,
                       walk->rest);
    }
    return is_last ? 0 : -ENOENT;
}

static int enter_name(struct walk *walk, bool is_last)
{
    struct target *target = walk->target;
    close_fd(&target->parent);
    target->parent = steal_fd(&target->fd);
    target->status = (struct stat){0};
    if (is_last) {
        int result = name_entry(target);
        if (result < 0)
            return result;
        const struct path_rule *const *tree =
            hashmap_find(&walk->call->broker->rules.trees, target->path);
        if (tree && (*tree)->kind == TREE_REDIRECT)
            return substitute(walk, (*tree)->text);
    }
    target->fd = openat(target->parent, target->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (target->fd < 0)
        return errno == ENOENT ? note_missing(walk, is_last) : -errno;
    if (fstat(target->fd, &target->status) < 0)
        return -errno;
    return S_ISLNK(target->status.st_mode) && (!is_last || walk->follows) ? follow_link(walk) : 0;
}

static int take_step(struct walk *walk)
{
    struct target *target = walk->target;
    size_t length = strcspn(walk->rest, "/");
    if (length > NAME_MAX)
        return -ENAMETOOLONG;
    *(char *)mempcpy(target->name, walk->rest, length) = '\0';
    walk->rest += length;
    target->wants_directory = *walk->rest == '/';
    if (text_equal(target->name, ".") || text_equal(target->name, ".."))
        return stand_at(target, openat(target->fd, target->name, O_PATH | O_CLOEXEC));
    return enter_name(walk, !walk->rest[strspn(walk->rest, "/")]);
}

/* Most paths have no link before their last name, and then one call gets that far. */
static bool skip_to_last_name(struct walk *walk)
{
    struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    const char *slash = strrchr(walk->rest, '/');
    if (!slash || slash == walk->rest || !slash[1])
        return false;
    *(char *)mempcpy(walk->pending, walk->rest, (size_t)(slash - walk->rest)) = '\0';
    int fd = (int)syscall(SYS_openat2, walk->target->fd, walk->pending, &how, sizeof how);
    if (fd < 0)
        return false;
    target_close(walk->target);
    walk->target->fd = fd;
    walk->rest = slash;
    return true;
}

int resolve_path(const struct call *call, int directory, const char *path, bool follows,
                 struct target *target)
{
    struct walk walk;
    walk.call = call;
    walk.target = target;
    walk.rest = path;
    walk.follows = follows;
    walk.links = 0;
    if (!*path)
        return -ENOENT;
    int result = *path == '/' ? 0 : open_descriptor(call, directory, target);
    if (result == 0 && !skip_to_last_name(&walk) && *path == '/')
        result = stand_at(target, open("/", O_PATH | O_CLOEXEC));
    while (result == 0 && *(walk.rest += strspn(walk.rest, "/")))
        result = take_step(&walk);
    if (result < 0 || target->fd < 0)
        return result;
    if (target->wants_directory && !S_ISDIR(target->status.st_mode))
        return -ENOTDIR;
    /* The file's own name counts: the host may have moved it, or spell it otherwise. */
    return name_file(target);
}

int resolve_entry(int directory, const char *name, struct target *target)
{
    (void)snprintf(target->name, sizeof target->name, "%s", name);
    if ((target->parent = fcntl(directory, F_DUPFD_CLOEXEC, 0)) < 0)
        return -errno;
    if ((target->fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return errno == ENOENT ? name_entry(target) : -errno;
    return fstat(target->fd, &target->status) < 0 ? -errno : name_file(target);
}

int read_call_path(const struct call *call, char path[PATH_MAX])
{
    uint8_t index = call->entry->path;
    *path = '\0';
    return index ? call_read_text(call, call->raw.arguments[index], path) : 0;
}

int resolve_call_path(const struct call *call, const char *path, bool follows,
                      struct target *target)
{
    const struct call_entry *entry = call->entry;
    int directory = entry->directory ? call_int(call, entry->directory) : AT_FDCWD;
    if (*path || (entry->path && !(call_flags(call) & AT_EMPTY_PATH)))
        return resolve_path(call, directory, path, follows, target);
    int result = open_descriptor(call, directory, target);
    return result < 0 ? result : name_file(target);
}

int resolve_call(const struct call *call, bool follows, struct target *target)
{
    char path[PATH_MAX];
    int result = read_call_path(call, path);
    return result < 0 ? result : resolve_call_path(call, path, follows, target);
}
