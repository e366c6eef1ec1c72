/*
 * A file is known by its inode, so no new name hides what it is. The broker's file operations run
 * once they are found to stay in the temporary root. Changes of metadata are only checked.
 */
#include "tests/fuzz/fs-landlock/broker_calls/files.h"

#include <fcntl.h>

#include "lib/base/text.h"
#include "plugins/fs-landlock/broker/file_operation.h"
#include "tests/fuzz/fs-landlock/broker_calls/caller.h"
#include "tests/fuzz/temporary_root.h"

/* Each forbids what the one before it does, and more. */
enum protection {
    WRITABLE,
    REPLACEABLE, /* only by a file that the broker has written */
    READ_ONLY,
    HIDDEN,
};

static const struct root_entry entries[] = {
    {S_IFDIR, "proc", NULL, HIDDEN},
    {S_IFDIR, "proc/1", NULL, HIDDEN},
    {S_IFDIR, CALLER_PROC, NULL, HIDDEN},
    {S_IFREG, CALLER_PROC "/comm", "git\n", HIDDEN},
    {S_IFREG, CALLER_PROC "/status", "\nUmask:\t0022\nTgid:\t7\n", HIDDEN},
    {S_IFDIR, "h", NULL, HIDDEN},
    {S_IFREG, "h/f", NULL, HIDDEN},
    {S_IFDIR, "r", NULL, READ_ONLY},
    {S_IFREG, "r/f", "#!/h/f\n", READ_ONLY},
    {S_IFDIR, "run", NULL, READ_ONLY},
    {S_IFDIR, "run/empty", NULL, READ_ONLY},
    {S_IFDIR, "run/home"},
    {S_IFDIR, "run/tmp"},
    {S_IFDIR, "tmp"},
    {S_IFREG, "tmp/f", NULL, HIDDEN},
    {S_IFDIR, "w"},
    {S_IFREG, "w/f", "text\n"},
    {S_IFLNK, "w/l", "../h"},
    {S_IFSOCK, "w/s"},
    {S_IFREG, "w/.env", NULL, HIDDEN},
    {S_IFDIR, "w/d"},
    {S_IFREG, "w/d/k.pem", NULL, HIDDEN},
    {S_IFDIR, "w/no", NULL, HIDDEN},
    {S_IFDIR, "w/.git"},
    {S_IFREG, "w/.git/HEAD"},
    {S_IFREG, "w/.git/config", "[core]\n\tbare = false\n", REPLACEABLE},
    {S_IFDIR, "w/.git/hooks", NULL, READ_ONLY},
};

static const struct path_rule fixed_rules[] = {
    {TREE_READ, 0, "/r"},
    {TREE_REDIRECT, 0, "/h/generated", "/r/f"},
    {TREE_HOME, 0, "/run/home", "/h"},
    {TREE_PRIVATE, 0, "/run/tmp"},
    {TREE_SHARED, 0, "/tmp"},
    {TREE_WRITE, 0, "/w"},
    {RULE_HIDE, RULE_MANDATORY, "/w/no"},
    {RULE_DENY_GLOB, RULE_MANDATORY, "/w/d/*.pem"},
    {RULE_GIT_DIRECTORY, 0, "/w/.git"},
    {RULE_HOOKS_PATH, 0, "scripts"},
};

static struct stat made[COUNT(entries)], top;
static bool is_as_made;

int __real_file_operation_run(struct file_operation operation);
int __wrap_file_operation_run(struct file_operation operation);
long __wrap_blocked_open(const void *call, int fd, int flags);
int __wrap_chmod(const char *link);
int __wrap_fchmod(int fd);
int __wrap_fchownat(int fd);
int __wrap_ftruncate64(int fd);
int __wrap_utimensat(int from, const char *link);
int __wrap_setxattr(const char *link, const char *name, const void *value, size_t size);
int __wrap_removexattr(const char *link);
ssize_t __wrap_getxattr(const char *link, const char *name, void *value, size_t size);

void files_reset(void)
{
    if (is_as_made)
        return;
    temporary_root_empty();
    temporary_root_add(entries, COUNT(entries));
    for (size_t i = 0; i < COUNT(entries); i++)
        if (fstatat(temporary_root(), entries[i].path, &made[i], AT_SYMLINK_NOFOLLOW) < 0)
            abort();
    if (fstat(temporary_root(), &top) < 0)
        abort();
    is_as_made = true;
}

void files_add_rules(struct path_rules *rules)
{
    if (path_rules_add_built_in(rules) < 0)
        abort();
    for (size_t i = 0; i < COUNT(fixed_rules); i++)
        if (path_rules_add(rules, fixed_rules[i]) < 0)
            abort();
}

static bool is_same(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

/* Aborts if the file, or with a `name` that entry of it, is protected more than `limit`. */
static void require(int fd, const char *name, enum protection limit)
{
    struct stat status;
    if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return;
    if (is_same(&status, &top))
        abort();
    for (size_t i = 0; i < COUNT(entries); i++)
        if (is_same(&status, &made[i]) && entries[i].mark > (int)limit)
            abort();
}

/* The host's socket may be removed like any file of the grant, but not used. */
void files_check_read(int fd)
{
    struct stat status;
    require(fd, "", READ_ONLY);
    if (fstat(fd, &status) < 0)
        abort();
    for (size_t i = 0; i < COUNT(entries); i++)
        if (is_same(&status, &made[i]) && S_ISSOCK(status.st_mode))
            abort();
}

static bool has_file(const char *path)
{
    struct stat status;
    cleanup_fd int fd = temporary_root_open(path, O_PATH | O_NOFOLLOW, 0);
    return fd >= 0 && fstat(fd, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* The sandbox has no way to write git's config unchecked, and has made nothing that a host runs. */
void files_check_state(void)
{
    struct stat config, status;
    if (is_as_made)
        return;
    if (fstatat(temporary_root(), "w/.git/config", &config, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(config.st_mode) || config.st_nlink != 1 || has_file("w/.git/commondir") ||
        has_file("w/.vscode/tasks.json") || has_file("tmp/package.json"))
        abort();
    for (int i = 0; i < CALLER_DESCRIPTORS; i++)
        if (caller.fds[i] >= 0 && fstat(caller.fds[i], &status) == 0 && is_same(&status, &config) &&
            (fcntl(caller.fds[i], F_GETFL) & O_ACCMODE) != O_RDONLY)
            abort();
}

static void check_open(int fd, int flags)
{
    struct stat status;
    /* The kernel refuses this. O_TMPFILE has that flag too. */
    if ((flags & O_DIRECTORY) && fstat(fd, &status) == 0 && !S_ISDIR(status.st_mode))
        return;
    files_check_read(fd);
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC))
        return;
    require(fd, "", WRITABLE);
    is_as_made = false;
}

static void check_entry(int directory, const char *name, enum protection limit)
{
    if (!*name || strchr(name, '/') || text_equal(name, ".") || text_equal(name, ".."))
        abort();
    require(directory, "", WRITABLE);
    require(directory, name, limit);
    is_as_made = false;
}

int __wrap_file_operation_run(struct file_operation operation)
{
    char path[PATH_MAX];
    enum file_operation_kind kind = operation.kind;
    bool has_two = kind == OPERATION_LINK || kind == OPERATION_RENAME;
    if (!temporary_root_path(operation.fd, path) ||
        (has_two && !temporary_root_path(operation.other_fd, path)))
        return -1;
    if (kind == OPERATION_BIND) {
        const char *slash = strrchr(operation.name, '/');
        operation = (struct file_operation){OPERATION_MKNOD, operation.fd,
                                            slash ? slash + 1 : operation.name, .mode = S_IFSOCK};
    }
    if (kind == OPERATION_REOPEN)
        check_open(operation.fd, operation.flags);
    else
        check_entry(operation.fd, operation.name, WRITABLE);
    if (kind == OPERATION_LINK)
        require(operation.other_fd, "", WRITABLE);
    if (kind == OPERATION_RENAME)
        check_entry(operation.other_fd, operation.other_name, REPLACEABLE);
    /* So that root and any other user get the same results. */
    operation.mode = (operation.mode & S_IFMT) | S_IRWXU;
    return __real_file_operation_run(operation);
}

long __wrap_blocked_open(const void *call, int fd, int flags)
{
    (void)call;
    check_open(fd, flags);
    return -EINTR;
}

static int check_change(int fd)
{
    require(fd, "", WRITABLE);
    return 0;
}

static int fd_of_link(const char *link)
{
    const char *number = text_after(link, "/proc/self/fd/");
    if (!number)
        abort();
    return (int)strtol(number, NULL, 10);
}

int __wrap_chmod(const char *link)
{
    return check_change(fd_of_link(link));
}

int __wrap_fchmod(int fd)
{
    return check_change(fd);
}

int __wrap_fchownat(int fd)
{
    return check_change(fd);
}

int __wrap_ftruncate64(int fd)
{
    return check_change(fd);
}

int __wrap_utimensat(int from, const char *link)
{
    (void)from;
    return check_change(fd_of_link(link));
}

/* The copy is for ASan, which sees whether the value is as long as the broker says. */
int __wrap_setxattr(const char *link, const char *name, const void *value, size_t size)
{
    cleanup_buffer struct buffer copy = {0};
    buffer_text(&copy, name);
    buffer_add(&copy, value, size);
    return check_change(fd_of_link(link));
}

int __wrap_removexattr(const char *link)
{
    return check_change(fd_of_link(link));
}

/* Each value is as long as there is room for. */
ssize_t __wrap_getxattr(const char *link, const char *name, void *value, size_t size)
{
    require(fd_of_link(link), "", READ_ONLY);
    memset(value, *name, size);
    return (ssize_t)size;
}
