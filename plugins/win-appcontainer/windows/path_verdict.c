/* The verdict on one path: the path rule that opens it, less whatever masks it. */
#include "plugins/win-appcontainer/windows/path_rules.h"

#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/security/sensitive_paths.h"

/* A submodule's repository lies below the main one's, and git runs its hooks all the same. */
static const char *const submodule_parts[] = {"**/.git/modules/**/hooks",
                                              "**/.git/modules/**/config"};

static bool outranks(const struct path_rule *path_rule, const struct path_rule *other)
{
    if (path_rule->kind != other->kind)
        return path_rule->kind > other->kind;
    size_t length = strlen(path_rule->path);
    size_t other_length = strlen(other->path);
    return length != other_length ? length > other_length : path_rule->level > other->level;
}

static bool is_in_app_data(const struct path_rules *rules, const char *path)
{
    const char *rest = path_below(rules->home, path);
    return rest && text_match_until("AppData", rest, '/', true);
}

/* Programs are installed there, and Electron's crash if their files name an unknown container. */
const char *path_rule_below(const struct path_rules *rules, const struct path_rule *path_rule,
                            const char *path)
{
    const char *rest = path_below(path_rule->path, path);
    return rest && is_in_app_data(rules, path) && !is_in_app_data(rules, path_rule->path) ? NULL
                                                                                          : rest;
}

const struct path_rule *path_rules_find(const struct path_rules *rules, const char *path)
{
    const struct path_rule *best = NULL;
    for (size_t i = 0; i < rules->exposed.count; i++) {
        const struct path_rule *path_rule = rules->exposed.items[i];
        if (path_rule_below(rules, path_rule, path) && (!best || outranks(path_rule, best)))
            best = path_rule;
    }
    return best;
}

static bool lower(struct file_verdict *verdict, enum access_level level, const char *part,
                  const char *reason)
{
    /* What is hidden must be verified even where nothing opens it. */
    if (level >= verdict->level && (level != LEVEL_NONE || verdict->mask))
        return false;
    verdict->level = level;
    verdict->mask = strlen(part);
    (void)snprintf(verdict->reason, sizeof verdict->reason, "%s: %s",
                   level == LEVEL_NONE ? "hidden" : "read-only", reason);
    return true;
}

static void apply_masks(const struct path_rules *rules, const char *part,
                        struct file_verdict *verdict)
{
    for (size_t i = 0; i < rules->masks.count; i++) {
        const struct path_rule *mask = rules->masks.items[i];
        if (!path_match(mask->path, part))
            continue;
        lower(verdict, mask->level, part, mask->reason);
        verdict->final |= mask->level == LEVEL_NONE || verdict->level == LEVEL_READ;
        verdict->auto_executed |= mask->kind == PATH_RULE_PROTECT;
    }
}

static void apply_built_in(const struct path_rules *rules, const char *part, bool is_directory,
                           struct file_verdict *verdict)
{
    const struct sensitive_path *row = sensitive_path_find(rules->home, part, is_directory);
    if (row) {
        lower(verdict, row->flags & SENSITIVE_HIDDEN ? LEVEL_NONE : LEVEL_READ, part, row->what);
        verdict->secret |= (row->flags & SENSITIVE_HIDDEN) != 0;
        verdict->auto_executed |= (row->flags & SENSITIVE_AUTO_EXECUTED) != 0;
    }
    for (size_t i = 0; i < COUNT(submodule_parts); i++)
        if (path_match(submodule_parts[i], part))
            verdict->auto_executed |=
                lower(verdict, LEVEL_READ, part, "git hooks and configuration");
}

size_t length_above_git(const char *path)
{
    const char *slash = strchr(path, '/');
    while (slash && !text_match_until(".git", slash + 1, '/', true))
        slash = strchr(slash + 1, '/');
    return slash ? (size_t)(slash - path) : strlen(path);
}

/* Goes through each leading part of the path, which it cuts and restores in place. */
static void mask(const struct path_rules *rules, const struct path_rule *path_rule, char *path,
                 bool is_directory, struct file_verdict *verdict)
{
    /* Naming a path in a grant lifts the built-in masks of it and of what lies above it. */
    size_t named = !path_rule                           ? 0
                   : path_rule->kind == PATH_RULE_GRANT ? strlen(path_rule->path)
                                                        : SIZE_MAX;
    /* A copy lies in Warden's state, which is hidden. */
    size_t exempt = path_rule && path_rule->kind == PATH_RULE_COPY ? strlen(path_rule->path) : 0;
    /* In `.git`, a name such as node_modules is part of a submodule's path. */
    size_t above_git = length_above_git(path);
    bool in_dependencies = false;
    for (char *end = path + os_root_length(path); *end;) {
        end += 1 + strcspn(end + 1, "/");
        char cut = *end;
        *end = '\0';
        if ((size_t)(end - path) > exempt)
            apply_masks(rules, path, verdict);
        if ((size_t)(end - path) > named) {
            apply_built_in(rules, path, cut || is_directory, verdict);
            if (in_dependencies)
                named = SIZE_MAX;
            in_dependencies =
                (size_t)(end - path) <= above_git && is_dependency_directory(path_name(path));
        }
        *end = cut;
    }
}

void path_rules_check(const struct path_rules *rules, const char *path, bool is_directory,
                      struct file_verdict *verdict)
{
    static const char *const sources[] = {[PATH_RULE_RUNTIME] = "runtime",
                                          [PATH_RULE_GRANT] = "grant",
                                          [PATH_RULE_COPY] = "runtime",
                                          [PATH_RULE_PRIVATE] = "private"};
    const struct path_rule *path_rule = path_rules_find(rules, path);
    *verdict = (struct file_verdict){.level = path_rule ? path_rule->level : LEVEL_NONE,
                                     .source = path_rule ? sources[path_rule->kind] : NULL};
    (void)snprintf(verdict->reason, sizeof verdict->reason, "%s",
                   path_rule ? path_rule->reason
                   : is_in_app_data(rules, path)
                       ? "in AppData, which only a grant that names it or a folder in it opens"
                       : "not in filesystem.read or filesystem.write");
    /* The private folder lies inside Warden's state, which is hidden. */
    if (path_rule && path_rule->kind == PATH_RULE_PRIVATE)
        return;
    cleanup_free char *copy = strdup(path);
    if (copy)
        mask(rules, path_rule, copy, is_directory, verdict);
    else
        lower(verdict, LEVEL_NONE, path, "out of memory");
}
