#include "plugins/fs-landlock/broker/lookup_calls.h"

#include <fcntl.h>

#include "lib/base/text.h"
#include "linux/path_plan/interpreter.h"
#include "linux/path_plan/symlink_resolve.h"
#include "plugins/fs-landlock/broker/access_check.h"
#include "plugins/fs-landlock/broker/file_operation.h"

enum {
    SCRIPT_START = 256 /* what the kernel reads */
};

static long look_up(const struct call *call, const char *path, struct target *target)
{
    int result = resolve_call_path(call, path, !(call_flags(call) & AT_SYMLINK_NOFOLLOW), target);
    if (result == -ENOENT || (result == 0 && target->fd < 0))
        return -ENOENT;
    if (result < 0)
        target_close(target);
    else if ((result = access_check_visible(call, target)) < 0)
        return result;
    return CALL_CONTINUES;
}

/* Most lookups name a granted file by its full path. With no link or ".." in it, it stays there. */
static bool is_plainly_granted(const struct broker *broker, const char *path)
{
    enum path_rule_kind kind = path_rules_tree(&broker->rules, path)->kind;
    if (kind == TREE_NONE || kind >= TREE_SHARED || strstr(path, "/..") ||
        text_after(path, "/proc/"))
        return false;
    cleanup_fd int fd = open_no_symlinks(AT_FDCWD, path, O_PATH);
    return fd >= 0;
}

long handle_lookup(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    char path[PATH_MAX];
    if (read_call_path(call, path) < 0 || is_plainly_granted(call->broker, path))
        return CALL_CONTINUES;
    return look_up(call, path, &target);
}

long handle_access(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    char path[PATH_MAX];
    long result = read_call_path(call, path) < 0 ? CALL_CONTINUES : look_up(call, path, &target);
    mode_t type = target.status.st_mode;
    if (result != CALL_CONTINUES || target.fd < 0)
        return result;
    const struct path_rule *tree = path_rules_tree(&call->broker->rules, target.path);
    if ((call_value(call, 0) & W_OK) &&
        !(tree->kind == TREE_SHARED && text_equal(tree->path, target.path)))
        result = access_check(call, &target, ACCESS_CREATE, type);
    else if ((call_value(call, 0) & R_OK) && !S_ISDIR(type))
        result = access_check(call, &target, ACCESS_READ, type);
    return result == 0 ? CALL_CONTINUES : result;
}

static int check_interpreter(const struct call *call, const struct target *script)
{
    char start[SCRIPT_START + 1] = "";
    cleanup_list struct list programs = {0};
    cleanup_target struct target target = TARGET_INIT;
    bool may_run = S_ISREG(script->status.st_mode) && (script->status.st_mode & 0111);
    cleanup_fd int fd = may_run ? reopen(script->fd, O_RDONLY | O_NONBLOCK) : -1;
    if (fd < 0 || read(fd, start, SCRIPT_START) < 0 ||
        interpreter_parse_line(start, &programs) < 0 || programs.count == 0 ||
        resolve_path(call, AT_FDCWD, programs.items[0], true, &target) < 0 || target.fd < 0)
        return 0;
    return access_check(call, &target, ACCESS_EXEC, target.status.st_mode);
}

long handle_exec(struct call *call)
{
    cleanup_target struct target target = TARGET_INIT;
    int result = resolve_call(call, !(call_flags(call) & AT_SYMLINK_NOFOLLOW), &target);
    if (result < 0 || target.fd < 0)
        return result < 0 ? result : -ENOENT;
    if ((result = access_check(call, &target, ACCESS_EXEC, target.status.st_mode)) < 0 ||
        (result = check_interpreter(call, &target)) < 0)
        return result;
    return CALL_CONTINUES;
}
