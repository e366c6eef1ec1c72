#include "plugins/win-appcontainer/windows/package_folders.h"

#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/security/sensitive_paths.h"
#include "plugins/win-appcontainer/windows/directory_walk.h"

/* `.git` holds no packages. The others have their folders of packages further down. */
static const char *const always_listed[] = {".git", ".venv", ".tox", ".conda", ".pyenv", ".nvm"};
/* In the private folder. Only the sandbox writes there, and what it makes inherits the entry. */
static const char *const caches[] = {"npm-cache", "uv-*"};

static bool starts_with_any(const char *rest, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_match_until(names[i], rest, '/', true))
            return true;
    return false;
}

static bool holds_packages(const struct path_rule *path_rule, const char *rest)
{
    if (path_rule->kind == PATH_RULE_PRIVATE)
        return starts_with_any(rest, caches, COUNT(caches));
    return is_dependency_directory(rest) &&
           !starts_with_any(rest, always_listed, COUNT(always_listed));
}

size_t package_folder_length(const struct path_rules *rules, const char *path)
{
    const struct path_rule *path_rule = path_rules_find(rules, path);
    if (!path_rule)
        return 0;
    /* A grant that names such a folder has the built-in masks all through it. */
    if (path_rule->kind == PATH_RULE_RUNTIME &&
        holds_packages(path_rule, path_name(path_rule->path)))
        return strlen(path_rule->path);
    const char *limit = path + length_above_git(path);
    for (const char *end = path + strlen(path_rule->path); end < limit;) {
        const char *name = end + 1;
        end = name + strcspn(name, "/");
        if (holds_packages(path_rule, name))
            return (size_t)(end - path);
    }
    return 0;
}

/* Compares name by name, up to the end of the folder or a "**". */
static bool may_match_below(const char *glob, const char *folder)
{
    while (!text_after(glob, "**")) {
        if (!text_match_until(glob, folder, '/', true) || !(glob = strchr(glob, '/')))
            return false;
        if (!(folder = strchr(folder, '/')))
            return true;
        glob++;
        folder++;
    }
    return true;
}

/* A mask with a plain path is examined by its name, wherever it lies. */
static bool is_searched(const struct path_rules *rules, const char *folder)
{
    for (size_t i = 0; i < rules->masks.count; i++) {
        const struct path_rule *mask = rules->masks.items[i];
        if (path_is_glob(mask->path) && may_match_below(mask->path, folder))
            return true;
    }
    return false;
}

int package_folders_visit(struct package_folders *folders, const char *path,
                          const struct file_object *object, bool was_edited, struct error *error)
{
    const struct grant_record *record = folders->record;
    struct indexed_file folder = {path, object->stamp, .is_settled = true};
    if (package_folder_length(folders->rules, path) != strlen(path))
        return 0;
    bool is_cache = path_rules_find(folders->rules, path)->kind == PATH_RULE_PRIVATE;
    /* A cache is walked twice: another run may have moved a file behind a new SID's first walk. */
    if (is_cache ? !record->is_reused : is_searched(folders->rules, path))
        return 0;
    if (!is_cache && file_object_stamp(object, &folder.stamp) < 0)
        return error_win(error, "cannot examine %s", path);
    bool skips = record->is_reused && !was_edited && file_index_has(&record->earlier, &folder);
    struct file_stamp *stamp = hashmap_add(&folders->stamps, path, sizeof *stamp);
    if (!stamp || (skips && list_add_text(&folders->skipped, path) < 0))
        return error_memory(error);
    *stamp = folder.stamp;
    return skips ? WALK_SKIP : 0;
}

int package_folders_keep_files(const struct package_folders *folders, struct error *error)
{
    struct grant_record *record = folders->record;
    if (file_index_carry_over_folders(&record->index, &record->earlier, &folders->skipped) < 0)
        return error_memory(error);
    return 0;
}

static bool holds_any(const char *folder, const struct list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_below(folder, paths->items[i]))
            return true;
    return false;
}

int package_folders_finish(const struct package_folders *folders, const struct list *masked,
                           struct error *error)
{
    for (size_t i = 0; i < hashmap_count(&folders->stamps); i++) {
        const struct file_stamp *stamp = hashmap_value(&folders->stamps, i);
        struct indexed_file folder = {hashmap_key(&folders->stamps, i), *stamp, .is_settled = true};
        if (!holds_any(folder.path, masked) && file_index_add(&folders->record->index, &folder) < 0)
            return error_memory(error);
    }
    return 0;
}

void package_folders_free(struct package_folders *folders)
{
    hashmap_free(&folders->stamps);
    list_free(&folders->skipped);
}
