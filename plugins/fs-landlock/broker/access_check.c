#include "plugins/fs-landlock/broker/access_check.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "lib/security/sensitive_paths.h"
#include "plugins/fs-landlock/broker/file_operation.h"
#include "plugins/fs-landlock/broker/landlock.h"
#include "plugins/fs-landlock/broker/own_files.h"
#include "plugins/fs-landlock/broker/own_masked_files.h"
#include "plugins/fs-landlock/broker/processes.h"

#define NOT_GRANTED "no grant covers it (filesystem.default: deny)"

/* What /proc says of the machine, and nothing of its processes or connections. */
static const char *const public_proc_files[] = {
    "",     "cgroups", "cpuinfo", "diskstats", "filesystems", "loadavg", "meminfo",
    "stat", "swaps",   "sys",     "uptime",    "version",     "vmstat",  NULL};

static const struct denial allowed = {0};

static struct denial refuse(int error, const char *reason)
{
    return (struct denial){error, {.reason = reason}};
}

static struct denial not_granted(enum access access)
{
    if (!access_writes(access))
        return refuse(ENOENT, NULL);
    return (struct denial){EROFS, {.reason = NOT_GRANTED, .grantable = true}};
}

static struct denial judge_proc(const struct target *target, enum access access)
{
    static const char *const writable[] = {"comm", "oom_score_adj", NULL};
    const char *rest = path_below("/proc", target->path);
    pid_t process = process_of_path(target->path);
    char first[NAME_MAX + 1];
    if (!rest || (process && !process_is_inside(process)))
        return refuse(ENOENT, NULL);
    if (access_writes(access) &&
        !(process && access == ACCESS_CREATE && text_among(path_name(target->path), writable)))
        return refuse(EROFS, NULL);
    /* `net` is the host's, and `mem` could show a hidden program before the tracer has killed it.
     */
    if (path_match("/proc/*/**/mem", target->path) ||
        (process && path_match("/proc/**/net/**", target->path)))
        return refuse(EACCES, NULL);
    if (process)
        return allowed;
    (void)snprintf(first, sizeof first, "%.*s", (int)strcspn(rest, "/"), rest);
    /* A root caller could read what is not meant for everyone. */
    bool is_public = text_among(first, public_proc_files) && (target->status.st_mode & S_IROTH);
    return is_public ? allowed : refuse(EACCES, NULL);
}

static bool is_own_stream(const struct broker *broker, const struct target *target, bool writes)
{
    for (size_t i = 0; i < COUNT(broker->streams); i++)
        if (broker->streams[i].device == target->status.st_dev &&
            broker->streams[i].inode == target->status.st_ino &&
            broker->streams[i].mode != (writes ? O_RDONLY : O_WRONLY))
            return true;
    return false;
}

/* Files that the sandbox may open wherever they lie, but not change in any other way. */
static bool opens_anyway(const struct broker *broker, const struct target *target,
                         enum access access)
{
    if (target->fd < 0 || (access != ACCESS_READ && access != ACCESS_CREATE))
        return false;
    return is_own_stream(broker, target, access == ACCESS_CREATE) ||
           (S_ISCHR(target->status.st_mode) &&
            (text_among(target->path, standard_devices) || own_files_has(broker, target)));
}

/* A pipe, a socket or a memfd, which can be reached only through a descriptor of the sandbox. */
static bool has_no_name(const struct target *target)
{
    return *target->path != '/' || (target->is_deleted && text_after(target->path, "/memfd:"));
}

/* A link called `.vscode` would bring a `.vscode/tasks.json` that was written under another name.
 */
static bool starts_built_in_name(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < sensitive_path_count; i++)
        if (strncasecmp(sensitive_paths[i].pattern, name, length) == 0 &&
            sensitive_paths[i].pattern[length] == '/')
            return true;
    return false;
}

/* Programs of the host look for these in /tmp, or in each directory above their own. */
static bool steers_host(const char *path)
{
    static const char *const names[] = {
        "HEAD", "node_modules", "package.json", "pyproject.toml", ".X11-unix", ".ICE-unix", NULL};
    const char *name = path_name(path);
    return text_among(name, names) || text_after(name, RUN_DIRECTORY_PREFIX) ||
           starts_built_in_name(name) || sensitive_path_find(NULL, path, false);
}

static struct denial judge_shared(const struct broker *broker, const struct target *target,
                                  const struct path_rule *tree, enum access access)
{
    const char *rest = path_below(tree->path, target->path);
    if (!*rest)
        return refuse(EACCES, NULL);
    if (target->fd < 0 && !strchr(rest, '/') && steers_host(target->path))
        return refuse(EROFS, "programs outside the sandbox would find it there");
    bool is_own = strchr(rest, '/') ? own_files_has_entry(broker, tree->path, target->path)
                                    : target->fd < 0 || own_files_has(broker, target);
    return is_own ? allowed : not_granted(access);
}

struct denial access_judge_name(struct broker *broker, const struct path_verdict *verdict,
                                const struct target *target, enum access access, mode_t type)
{
    bool writes = access_writes(access);
    if (verdict->masking.mask != MASK_NONE &&
        own_masked_allows(broker, verdict, target, access, type))
        return allowed;
    if (verdict->masking.mask == MASK_HIDDEN)
        return (struct denial){EACCES, verdict->masking};
    if (verdict->masking.mask == MASK_READ_ONLY && writes)
        return (struct denial){EROFS, verdict->masking};
    if (writes && !tree_is_writable(verdict->tree))
        return refuse(EROFS, NULL);
    bool makes_link = S_ISLNK(type) && access_creates(access);
    if ((verdict->is_pinned && access_relinks(access)) || (verdict->refuses_links && makes_link))
        return refuse(EBUSY, "it leads to a path that the policy grants or protects");
    if (makes_link && verdict->is_searched &&
        (verdict->is_in_git || starts_built_in_name(path_name(target->path))))
        return refuse(EROFS, "a link of this name could lead to an auto-executed file");
    return allowed;
}

static struct denial judge_special_file(const struct broker *broker, const struct target *target,
                                        const struct path_rule *tree)
{
    mode_t type = target->status.st_mode;
    if (S_ISCHR(type) || S_ISBLK(type))
        return tree->kind == TREE_DEVICE ? allowed : refuse(EACCES, "a device needs its own grant");
    bool is_reachable = text_equal(tree->path, target->path) || tree->kind >= TREE_PRIVATE ||
                        own_files_has(broker, target);
    if ((S_ISSOCK(type) || (S_ISFIFO(type) && !tree_is_writable(tree))) && !is_reachable)
        return (struct denial){EACCES, {.reason = "a channel to the host", .grantable = true}};
    return allowed;
}

static struct denial judge(struct broker *broker, const struct target *target, enum access access,
                           mode_t type)
{
    struct statfs filesystem;
    if (has_no_name(target) || opens_anyway(broker, target, access))
        return allowed;
    if (fstatfs(target->fd >= 0 ? target->fd : target->parent, &filesystem) < 0)
        return refuse(errno, NULL);
    if (filesystem.f_type == PROC_SUPER_MAGIC)
        return judge_proc(target, access);
    struct path_verdict verdict = access_verdict(broker, target->path, type);
    if (verdict.tree->kind == TREE_NONE && verdict.is_on_the_way && S_ISDIR(type) &&
        !access_writes(access))
        return verdict.is_listable ? allowed : refuse(EACCES, NULL);
    if (verdict.tree->kind == TREE_NONE)
        return not_granted(access);
    if (verdict.tree->kind == TREE_DEVICE && access_writes(access) && access != ACCESS_CREATE)
        return refuse(EROFS, NULL);
    if (verdict.tree->kind == TREE_HOME && target->fd < 0 &&
        !strchr(path_below(verdict.tree->path, target->path), '/') && *target->name != '.')
        return not_granted(access);
    struct denial denial = verdict.tree->kind == TREE_SHARED
                               ? judge_shared(broker, target, verdict.tree, access)
                               : allowed;
    if (!denial.error)
        denial = access_judge_name(broker, &verdict, target, access, type);
    if (!denial.error && (access == ACCESS_READ || access == ACCESS_CREATE))
        denial = judge_special_file(broker, target, verdict.tree);
    /* The sandbox may since have renamed its directory, or made one of that name in /tmp. */
    if (!denial.error && target->is_deleted && target_came_by_o_path(target))
        return refuse(EACCES, "it is deleted, and the sandbox does not have it open");
    return denial;
}

int access_check(const struct call *call, const struct target *target, enum access access,
                 mode_t type)
{
    struct denial denial = judge(call->broker, target, access, type);
    if (denial.error)
        report_denial(call, target->path, access_writes(access), &denial);
    return -denial.error;
}

int access_check_visible(const struct call *call, const struct target *target)
{
    struct broker *broker = call->broker;
    const struct path_rule *tree = path_rules_tree(&broker->rules, target->path);
    pid_t process = process_of_path(target->path);
    if (process)
        return process_is_inside(process) ? 0 : -ENOENT;
    if (tree->kind != TREE_SHARED && (tree->kind != TREE_NONE || path_below("/dev", target->path) ||
                                      path_below("/proc", target->path)))
        return 0;
    if (access_verdict(broker, target->path, S_IFDIR).is_on_the_way ||
        is_own_stream(broker, target, false) || is_own_stream(broker, target, true))
        return 0;
    return access_check(call, target, ACCESS_STAT, target->status.st_mode);
}

bool access_may_read(const struct call *call, const struct target *target)
{
    return !judge(call->broker, target, ACCESS_STAT, target->status.st_mode).error;
}

/* NULL for all of the sandbox's own folders. */
static const struct path_rule *outer_grant(const struct broker *broker, const char *path)
{
    char parent[PATH_MAX];
    const struct path_rule *tree = path_rules_tree(&broker->rules, path);
    while (tree->flags & RULE_MOVABLE) {
        (void)snprintf(parent, sizeof parent, "%.*s", (int)(path_name(tree->path) - tree->path - 1),
                       tree->path);
        tree = path_rules_tree(&broker->rules, parent);
    }
    return tree->kind >= TREE_PRIVATE ? NULL : tree;
}

bool access_splits_links(const struct broker *broker, const struct target *file, const char *path)
{
    return !S_ISDIR(file->status.st_mode) && file->status.st_nlink > 1 &&
           outer_grant(broker, file->path) != outer_grant(broker, path);
}

bool access_may_link(const struct call *call, const struct target *target, const char *path)
{
    mode_t type = target->status.st_mode;
    /* A deleted name does not tell where the file's other names are. */
    if ((target->is_deleted && target->status.st_nlink > 0) ||
        outer_grant(call->broker, target->path) != outer_grant(call->broker, path))
        return false;
    /* Under a second name, the host's socket would pass for the sandbox's own. */
    return !has_no_name(target) && !S_ISSOCK(type) &&
           !judge(call->broker, target, ACCESS_WRITE, type).error &&
           access_verdict(call->broker, target->path, type).masking.mask == MASK_NONE;
}

int access_read_file(struct broker *broker, const struct target *target, size_t limit,
                     struct buffer *contents)
{
    size_t size = (size_t)target->status.st_size;
    if (!S_ISREG(target->status.st_mode) || judge(broker, target, ACCESS_READ, S_IFREG).error)
        return -EACCES;
    if (size >= limit)
        return -EFBIG;
    cleanup_fd int fd = reopen(target->fd, O_RDONLY | O_NONBLOCK);
    char *room = fd < 0 ? NULL : buffer_reserve(contents, size);
    ssize_t length = room ? read(fd, room, size) : -1;
    if (length < 0)
        return -errno;
    buffer_commit(contents, (size_t)length);
    return 0;
}

void access_note_made(struct broker *broker, const struct target *target, mode_t type)
{
    const struct path_rule *tree = path_rules_tree(&broker->rules, target->path);
    if (S_ISSOCK(type) ||
        (tree->kind == TREE_SHARED && !strchr(path_below(tree->path, target->path), '/')))
        own_files_add(broker, target->path);
}

void access_note_masked(struct broker *broker, const char *path, int fd, mode_t type)
{
    enum mask_kind mask = access_verdict(broker, path, type).masking.mask;
    if (mask != MASK_NONE || text_ends(path, "/.git"))
        own_masked_add(broker, fd, mask == MASK_HIDDEN && !S_ISDIR(type));
}
