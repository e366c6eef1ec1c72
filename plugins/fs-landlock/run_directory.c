#include "plugins/fs-landlock/run_directory.h"

#include <fcntl.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/os/remove_tree.h"
#include "plugins/fs-landlock/shared/broker_protocol.h"

#define PREFIX "/tmp/" RUN_DIRECTORY_PREFIX

static int add_folder(const char *path, const char *name, enum path_rule_kind kind,
                      struct path_rules *rules, struct error *error)
{
    cleanup_free char *folder = path_join(path, name);
    if (!folder || path_rules_add(rules, (struct path_rule){kind, 0, folder}) < 0)
        return error_memory(error);
    return mkdir(folder, 0700) < 0 ? error_errno(error, "cannot create %s", folder) : 0;
}

static int lock_and_mark(const char *path, int *lock, struct error *error)
{
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0 || os_lock(*lock) < 0)
        return error_errno(error, "cannot lock %s", path);
    cleanup_fd int mark = openat(*lock, RUN_DIRECTORY_MARK, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return mark < 0 ? error_errno(error, "cannot write in %s", path) : 0;
}

/* The name is short, since a socket's path in TMPDIR may have only 107 bytes. */
int run_directory_make(char **path, int *lock, struct path_rules *rules, struct error *error)
{
    static const struct path_rule others = {RULE_DENY_GLOB, RULE_MANDATORY, PREFIX "*",
                                            "the temporary files of another sandbox"};
    char name[] = PREFIX "XXXXXX";
    if (!mkdtemp(name))
        return error_errno(error, "cannot create a directory in /tmp");
    if (!(*path = realpath(name, NULL))) {
        rmdir(name);
        return error_errno(error, "cannot find %s", name);
    }
    if (path_rules_add(rules, others) < 0)
        return error_memory(error);
    if (lock_and_mark(*path, lock, error) < 0 ||
        add_folder(*path, "tmp", TREE_PRIVATE, rules, error) < 0 ||
        add_folder(*path, "empty", TREE_GENERATED, rules, error) < 0)
        return -1;
    return add_folder(*path, "files", TREE_GENERATED, rules, error);
}

/* Once the broker has removed it, another user may take the name. */
void run_directory_remove(const char *path)
{
    struct stat status;
    if (!path || lstat(path, &status) < 0 || status.st_uid != geteuid())
        return;
    /* Only tmp can be large. The mark has to outlast it, so that a later run removes the rest. */
    cleanup_free char *temporary = path_join(path, "tmp");
    if (!temporary)
        return;
    remove_tree(temporary);
    if (lstat(temporary, &status) < 0)
        remove_tree(path);
}

/* Java takes the home from there, and not from HOME. */
static char *move_home(const struct path_plan *plan, const struct warden_file *passwd,
                       const char *home)
{
    cleanup_free char *text = text_slice(passwd->contents, passwd->length);
    cleanup_free char *from = text_format("::%s:/bin/sh\n", plan->host->run->home);
    cleanup_free char *to = text_format("::%s:/bin/sh\n", strpbrk(home, ":\n") ? "/" : home);
    return text && from && to ? text_replace(text, from, to) : NULL;
}

static int write_file(const char *path, const struct path_plan *plan,
                      const struct mount_entry *mount, const char *home, struct error *error)
{
    struct warden_file file = *mount->file;
    cleanup_free char *passwd = NULL;
    if (home && text_equal(mount->path, "/etc/passwd")) {
        if (!(file.contents = passwd = move_home(plan, mount->file, home)))
            return error_memory(error);
        file.length = strlen(passwd);
    }
    cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    if (fd < 0 || file_write_all(fd, file.contents, file.length) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

int run_directory_fill(const char *path, const struct path_plan *plan, const char *home,
                       struct path_rules *rules, struct error *error)
{
    for (size_t i = 0; i < plan->mount_table.mounts.count; i++) {
        const struct mount_entry *mount = plan->mount_table.mounts.items[i];
        if (!mount->file)
            continue;
        cleanup_free char *real = text_format("%s/files/%zu-%s", path, i, path_name(mount->path));
        if (!real ||
            path_rules_add(rules, (struct path_rule){TREE_REDIRECT, 0, mount->path, real}) < 0)
            return error_memory(error);
        if (write_file(real, plan, mount, home, error) < 0)
            return -1;
    }
    return 0;
}

/* Where a value that is a generated file, or a path in a private folder, really starts. */
static const char *real_path_of(const struct path_plan *plan, const struct path_rules *rules,
                                const char **value)
{
    const struct path_rule *const *tree = hashmap_find(&rules->trees, *value);
    const struct mount_entry *mount =
        **value == '/' ? mount_table_find(&plan->mount_table, *value) : NULL;
    if (tree && (*tree)->kind == TREE_REDIRECT) {
        *value = "";
        return (*tree)->text;
    }
    if (!mount || mount->kind != MOUNT_PRIVATE || strchr(*value, ':'))
        return NULL;
    *value += strlen(mount->path);
    return mount->source;
}

/* A generated file in a directory of Warden's own may be named among other words, as for Java. */
static char *adjust_words(const struct path_rules *rules, char *variable)
{
    for (size_t i = 0; variable && i < rules->all.count; i++) {
        const struct path_rule *rule = rules->all.items[i];
        if (rule->kind != TREE_REDIRECT || path_below("/etc", rule->path))
            continue;
        cleanup_free char *old = variable;
        variable = text_replace(old, rule->path, rule->text);
    }
    return variable;
}

int run_directory_adjust_variables(const struct path_plan *plan, const struct path_rules *rules,
                                   struct list *environment)
{
    for (size_t i = 0; i < environment->count; i++) {
        char *variable = environment->items[i];
        int length = (int)strcspn(variable, "=");
        const char *rest = variable + length + 1;
        const char *real = real_path_of(plan, rules, &rest);
        char *adjusted = real ? text_format("%.*s=%s%s", length, variable, real, rest)
                              : adjust_words(rules, strdup(variable));
        if (!adjusted)
            return -1;
        environment->items[i] = adjusted;
        free(variable);
    }
    return 0;
}
