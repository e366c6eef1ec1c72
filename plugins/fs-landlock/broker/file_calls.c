#include "plugins/fs-landlock/broker/file_calls.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "plugins/fs-landlock/broker/access_check.h"
#include "plugins/fs-landlock/broker/blocked_calls.h"
#include "plugins/fs-landlock/broker/file_operation.h"
#include "plugins/fs-landlock/broker/git_files.h"
#include "plugins/fs-landlock/broker/git_index_copy.h"
#include "plugins/fs-landlock/broker/git_layout.h"
#include "plugins/fs-landlock/broker/move_check.h"
#include "plugins/fs-landlock/broker/notify.h"
#include "plugins/fs-landlock/broker/own_files.h"
#include "plugins/fs-landlock/broker/own_masked_files.h"

enum {
    OPEN_TRIES = 256
};

static long return_file(const struct call *call, int opened, int flags)
{
    cleanup_fd int fd = opened;
    return fd < 0 ? -errno : call_return_fd(call, fd, flags & O_CLOEXEC);
}

static bool opens_for_writing(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY;
}

/* A checkout fails unless it can create all of its files, which it does with O_EXCL. */
static bool discards(const struct call *call, const struct target *target, int flags)
{
    if (!(flags & O_EXCL))
        return false;
    struct path_verdict verdict = access_verdict(call->broker, target->path, S_IFREG);
    if (!verdict.is_auto_executed || verdict.is_in_git ||
        !own_masked_allows(call->broker, &verdict, target, ACCESS_MKDIR, S_IFDIR) ||
        !own_masked_is_in_new_work_tree(call->broker, target->path))
        return false;
    report_discard(call, target->path, verdict.masking.reason);
    return true;
}

static long create_file(const struct call *call, const struct target *target, int flags)
{
    struct broker *broker = call->broker;
    struct stat status;
    mode_t mode = (mode_t)call_value(call, 0);
    if (target->wants_directory)
        return -EISDIR;
    bool is_gits = git_file_can_open(broker, target);
    if (!is_gits && discards(call, target, flags))
        return return_file(call, memfd_create("discarded", MFD_CLOEXEC), flags);
    int result = is_gits ? 0 : access_check(call, target, ACCESS_CREATE, S_IFREG);
    if (result < 0 || (result = git_layout_admit_new(call, target, S_IFREG)) < 0)
        return result;
    mode_t mask = call_adopt_umask(call);
    if (is_gits)
        return git_file_open(call, target, flags, mode & ~mask);
    int fd = file_operation_run(
        (struct file_operation){OPERATION_CREATE, target->parent, target->name, flags, mode});
    if (fd < 0)
        return -errno;
    access_note_made(broker, target, S_IFREG);
    access_note_masked(broker, target->path, fd, S_IFREG);
    if (opens_for_writing(flags) && fstat(fd, &status) == 0)
        own_masked_note_writer(broker, &status);
    return return_file(call, fd, flags);
}

/* Such a file gets a name only through linkat(), which is judged. */
static long create_unnamed_file(const struct call *call, const struct target *target, int flags)
{
    const struct broker *broker = call->broker;
    const struct path_rule *tree = path_rules_tree(&broker->rules, target->path);
    bool is_shared = tree->kind == TREE_SHARED && text_equal(tree->path, target->path);
    int result = is_shared ? 0 : access_check(call, target, ACCESS_WRITE, S_IFDIR);
    cleanup_free char *path =
        is_shared ? path_join(broker->run_directory, "tmp") : strdup(fd_link(target->fd).text);
    if (result < 0 || !path)
        return result < 0 ? result : -ENOMEM;
    cleanup_fd int directory = open(path, O_PATH | O_CLOEXEC);
    if (directory < 0)
        return -errno;
    call_adopt_umask(call);
    struct file_operation create = {OPERATION_REOPEN, directory, NULL, flags & ~O_NOFOLLOW,
                                    (mode_t)call_value(call, 0)};
    return return_file(call, file_operation_run(create), flags);
}

static void note_terminal(struct broker *broker, const struct target *target, int fd)
{
    char path[32];
    unsigned number = 0;
    if (!S_ISCHR(target->status.st_mode) || !text_ends(target->path, "/ptmx") ||
        ioctl(fd, TIOCGPTN, &number) < 0)
        return;
    (void)snprintf(path, sizeof path, "/dev/pts/%u", number);
    own_files_add(broker, path);
}

static int check_open(const struct call *call, const struct target *target, int flags)
{
    mode_t type = target->status.st_mode;
    bool reads = (flags & O_ACCMODE) != O_WRONLY;
    bool writes = opens_for_writing(flags) || (flags & O_TRUNC);
    if (S_ISLNK(type))
        return -ELOOP;
    if (S_ISDIR(type) && (writes || (flags & O_CREAT)))
        return -EISDIR;
    int result = writes ? access_check(call, target, ACCESS_CREATE, type) : 0;
    return result == 0 && reads ? access_check(call, target, ACCESS_READ, type) : result;
}

/* A Landlock rule for a single file is on its inode, which an editor's save replaces. */
static bool was_replaced(const struct target *target)
{
    struct stat status;
    return target->parent >= 0 && fstat(target->fd, &status) == 0 && status.st_nlink == 0;
}

/* A program that walks a tree goes on past an empty directory, but often not past an error. */
static long open_empty_directory(const struct call *call, int flags)
{
    cleanup_free char *path = path_join(call->broker->run_directory, "empty");
    return path ? return_file(call, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), flags)
                : -ENOMEM;
}

/* O_NONBLOCK keeps a lease or a device from stopping the broker. */
static long open_existing(const struct call *call, const struct target *target, int flags)
{
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return -EEXIST;
    if (opens_for_writing(flags) && git_file_can_open(call->broker, target))
        return git_file_open(call, target, flags, 0);
    int result = check_open(call, target, flags);
    if (result == -EACCES && S_ISDIR(target->status.st_mode) &&
        access_verdict(call->broker, target->path, S_IFDIR).masking.mask == MASK_HIDDEN)
        return open_empty_directory(call, flags);
    if (result < 0)
        return result;
    int copy = flags & (O_ACCMODE | O_TRUNC | O_DIRECTORY) ? -1 : git_copy_open(call, target);
    if (copy >= 0)
        return return_file(call, copy, flags);
    flags = (flags & ~(O_CREAT | O_NOFOLLOW)) | O_NOCTTY;
    if (S_ISFIFO(target->status.st_mode) && *target->path == '/' && !(flags & O_NONBLOCK))
        return blocked_open(call, target->fd, flags);
    cleanup_fd int fd = reopen(target->fd, flags | O_NONBLOCK);
    if (fd < 0 && errno == EACCES)
        return was_replaced(target) ? -ESTALE : -EACCES;
    if (fd < 0 || (!(flags & O_NONBLOCK) && fcntl(fd, F_SETFL, flags & ~O_ASYNC) < 0))
        return -errno;
    note_terminal(call->broker, target, fd);
    if (opens_for_writing(flags))
        own_masked_note_writer(call->broker, &target->status);
    return call_return_fd(call, fd, flags & O_CLOEXEC);
}

static long open_path(const struct call *call, const char *path, int flags)
{
    cleanup_target struct target target = TARGET_INIT;
    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL);
    bool follows = text_ends(path, "/") || !(is_exclusive || (flags & O_NOFOLLOW));
    int directory = call->entry->directory ? call_int(call, call->entry->directory) : AT_FDCWD;
    int result = resolve_path(call, directory, path, follows, &target);
    if (result < 0)
        return result;
    if (target.fd < 0)
        return flags & O_CREAT ? create_file(call, &target, flags) : -ENOENT;
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return create_unnamed_file(call, &target, flags);
    return open_existing(call, &target, flags);
}

long handle_open(struct call *call)
{
    char path[PATH_MAX];
    int flags = call_flags(call);
    /* Such a descriptor gives no access, and cannot be passed in. */
    if (flags & O_PATH)
        return CALL_CONTINUES;
    long result = call_read_text(call, call->raw.arguments[call->entry->path], path);
    if (result < 0)
        return result;
    /* The host may make or replace the file after the lookup. */
    int tries = flags & O_EXCL ? 1 : OPEN_TRIES;
    do
        result = open_path(call, path, flags);
    while ((result == -EEXIST || result == -ESTALE) && --tries > 0);
    return result;
}

static int check_new_name(const struct call *call, const struct target *target, mode_t type)
{
    if (target->fd >= 0)
        return -EEXIST;
    if (target->wants_directory && !S_ISDIR(type))
        return -ENOENT;
    int result = access_check(call, target, S_ISDIR(type) ? ACCESS_MKDIR : ACCESS_MAKE, type);
    return result < 0 ? result : git_layout_admit_new(call, target, type);
}

static int resolve_new_name(const struct call *call, mode_t type, struct target *target)
{
    int result = resolve_call(call, false, target);
    /* `mkdir -p link/` takes an existing name for success. */
    if (result == -ENOTDIR && target->fd >= 0 && target->wants_directory)
        return -EEXIST;
    call_adopt_umask(call);
    return result < 0 ? result : check_new_name(call, target, type);
}

/* Only bind() makes a socket that the sandbox may connect to. */
static void note_name(const struct call *call, const struct target *target, mode_t type)
{
    access_note_made(call->broker, target, S_ISSOCK(type) ? S_IFREG : type);
}

static long make_name(const struct call *call, const struct target *target, mode_t type,
                      struct file_operation operation)
{
    operation.fd = target->parent;
    operation.name = target->name;
    if (file_operation_run(operation) < 0)
        return -errno;
    note_name(call, target, type);
    return 0;
}

long handle_mkdir(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    struct file_operation mkdir = {OPERATION_MKDIR, .mode = (mode_t)call_value(call, 0)};
    long result = resolve_new_name(call, S_IFDIR, &target);
    if (result < 0 || (result = make_name(call, &target, S_IFDIR, mkdir)) < 0)
        return result;
    target.fd = openat(target.parent, target.name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    access_note_masked(call->broker, target.path, target.fd, S_IFDIR);
    return 0;
}

long handle_mknod(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    mode_t mode = (mode_t)call_value(call, 0);
    if (S_ISCHR(mode) || S_ISBLK(mode) || S_ISDIR(mode))
        return -EPERM;
    int result = resolve_new_name(call, mode, &target);
    if (result < 0)
        return result;
    return make_name(call, &target, mode, (struct file_operation){OPERATION_MKNOD, .mode = mode});
}

long handle_symlink(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    char text[PATH_MAX];
    int result = call_read_text(call, call_value(call, 0), text);
    if (result < 0 || (result = resolve_new_name(call, S_IFLNK, &target)) < 0)
        return result;
    return make_name(call, &target, S_IFLNK,
                     (struct file_operation){OPERATION_SYMLINK, .other_name = text});
}

/* The second path is the entry's `value`, after its directory if the call takes any. */
static int resolve_both(const struct call *call, bool follows, struct target *from,
                        struct target *to)
{
    char path[PATH_MAX];
    int directory = call->entry->directory ? call_int(call, call->entry->value - 1U) : AT_FDCWD;
    int result = resolve_call(call, follows, from);
    if (result < 0 || (result = call_read_text(call, call_value(call, 0), path)) < 0)
        return result;
    return from->fd < 0 ? -ENOENT : resolve_path(call, directory, path, false, to);
}

long handle_link(struct call *call)
{
    cleanup_target struct target from = TARGET_INIT;
    cleanup_target struct target to = TARGET_INIT;
    int result = resolve_both(call, call_flags(call) & AT_SYMLINK_FOLLOW, &from, &to);
    mode_t type = from.status.st_mode;
    if (result < 0 || (result = check_new_name(call, &to, type)) < 0 ||
        (result = access_check(call, &from, ACCESS_STAT, type)) < 0)
        return result;
    /* As between two mounts, so that programs copy the file. */
    if (!access_may_link(call, &from, to.path)) {
        struct denial denial = {EXDEV, access_verdict(call->broker, from.path, type).masking};
        if (denial.why.mask != MASK_NONE)
            report_denial(call, from.path, true, &denial);
        return -EXDEV;
    }
    return make_name(call, &to, type, (struct file_operation){OPERATION_LINK, .other_fd = from.fd});
}

long handle_unlink(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    int result = resolve_call(call, false, &target);
    if (result < 0 || target.fd < 0)
        return result < 0 ? result : -ENOENT;
    if (target.parent < 0 && !(call_flags(call) & AT_REMOVEDIR))
        return -EISDIR;
    if (target.parent < 0)
        return text_equal(target.name, "..") ? -ENOTEMPTY : -EINVAL;
    if ((result = access_check(call, &target, ACCESS_REMOVE, target.status.st_mode)) < 0)
        return result;
    if (file_operation_run((struct file_operation){OPERATION_UNLINK, target.parent, target.name,
                                                   call_flags(call)}) < 0)
        return -errno;
    own_masked_release(call->broker, &target.status);
    own_files_release(call->broker, target.path);
    return 0;
}

static long rename_checked(const struct call *call, const struct target *from,
                           const struct target *to, int flags)
{
    bool exchanges = flags & RENAME_EXCHANGE;
    int result = move_check(call, from, to);
    size_t rule_count = call->broker->rules.all.count;
    if (result < 0 || (exchanges && (result = move_check(call, to, from)) < 0))
        return result;
    /* A repository on the second side has brought rules, which hold for the first too. */
    if (call->broker->rules.all.count > rule_count && (result = move_check(call, from, to)) < 0)
        return result;
    git_copy_restore(call, from, to);
    /* A name that was free when it was judged may be the host's by now. */
    if (to->fd < 0 && path_rules_tree(&call->broker->rules, to->path)->kind == TREE_SHARED)
        flags |= RENAME_NOREPLACE;
    if (file_operation_run((struct file_operation){OPERATION_RENAME, from->parent, from->name,
                                                   flags, .other_fd = to->parent,
                                                   .other_name = to->name}) < 0)
        return -errno;
    if (exchanges)
        note_name(call, from, to->status.st_mode);
    own_files_release(call->broker, from->path);
    own_masked_release(call->broker, &to->status);
    note_name(call, to, from->status.st_mode);
    return 0;
}

long handle_rename(struct call *call)
{
    cleanup_target struct target from = TARGET_INIT;
    cleanup_target struct target to = TARGET_INIT;
    int flags = call_flags(call);
    if (flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE))
        return -EINVAL;
    int result = resolve_both(call, false, &from, &to);
    if (result < 0 || from.parent < 0 || to.parent < 0)
        return result < 0 ? result : -EBUSY;
    if (to.wants_directory && !S_ISDIR(from.status.st_mode))
        return -ENOTDIR;
    if ((flags & RENAME_EXCHANGE) && to.fd < 0)
        return -ENOENT;
    if ((flags & RENAME_NOREPLACE) && to.fd >= 0)
        return -EEXIST;
    if (text_equal(from.path, to.path))
        return 0;
    if ((flags & RENAME_EXCHANGE) || !git_file_can_rename(call->broker, &from, &to))
        return rename_checked(call, &from, &to, flags);
    result = git_layout_admit_new(call, &to, S_IFREG);
    return result < 0 ? result : git_file_rename(call, &from, &to);
}
