/* A file keeps its access list when it is moved, so one that has left the grants keeps its entry.
 */
#include "plugins/win-appcontainer/windows/apply_grants.h"

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "lib/security/sensitive_paths.h"
#include "plugins/win-appcontainer/windows/directory_walk.h"

/* For a strict walk. Goes below a directory only if that had an entry to pass down. */
static int remove_entry(void *context, const char *path, const struct file_object *object,
                        struct error *error)
{
    const struct grants *grants = context;
    const struct grant_record *record = grants->record;
    struct file_verdict verdict;
    struct rights found;
    path_rules_check(grants->rules, path, object->is_directory, &verdict);
    if (verdict.source)
        return WALK_SKIP;
    if (acl_rights(object, record->sid, &found) < 0)
        return error_win(error, "cannot read the access list of %s", path);
    /* Every grant has this right, and a directory that only leads to one has not. */
    if (!((found.own | found.inherited) & FILE_READ_EA))
        return WALK_SKIP;
    if (journal_edit(record->journal.store, object, record->sid, (struct rights){0}) < 0)
        return error_win(error, "cannot change the access list of %s", path);
    return 0;
}

struct known_path {
    struct grants *grants;
    const char *path;
    bool is_searched_whole; /* else only the names directly in it are examined */
};

/* In Warden's state: other servers' private folders, and the copies of Node. Both are large. */
static bool is_unsearched_state(const char *rest)
{
    return path_match("servers/*/v1", rest) || path_match("runtimes/*", rest);
}

/* A clean directory may still hold a file that was moved into it. */
static int remove_here_and_below(void *context, const char *path, const struct file_object *object,
                                 struct error *error)
{
    const struct known_path *known = context;
    int result = remove_entry(known->grants, path, object, error);
    const char *rest = path_below(known->path, path);
    if (result != WALK_SKIP || !rest)
        return result;
    if (!*rest)
        return 0;
    /* What a rule opens has had its own walk. */
    bool goes_on = known->is_searched_whole && !is_unsearched_state(rest) &&
                   !path_rules_find(known->grants->rules, path);
    return goes_on ? 0 : WALK_SKIP;
}

static int check_path(struct known_path known, struct error *error)
{
    const struct walk walk = {remove_here_and_below, &known, .is_strict = true};
    return path_is_glob(known.path) || known.path[0] == '/' ? 0
                                                            : walk_tree(&walk, known.path, error);
}

/*
 * The index does not know a file that was made in a grant and moved out between two runs. The
 * sandbox would have to guess its path, so the paths that are easy to guess are examined: the
 * secrets in the home, and Warden's own files, such as the policy. A browser's profile is too large
 * to search whole. The paths in filesystem.deny are searched when the masks are verified.
 */
static int check_known_paths(struct grants *grants, struct error *error)
{
    for (size_t i = 0; i < sensitive_path_count; i++) {
        const char *pattern = sensitive_paths[i].pattern;
        const char *name = text_after(pattern, "~/") ? pattern + 2 : pattern;
        cleanup_free char *path = path_join(grants->rules->home, name);
        if (!path)
            return error_memory(error);
        if (check_path((struct known_path){grants, path, false}, error) < 0)
            return -1;
    }
    for (size_t i = 0; i < grants->rules->masks.count; i++) {
        const struct path_rule *mask = grants->rules->masks.items[i];
        if (mask->kind != PATH_RULE_DENY &&
            check_path((struct known_path){grants, mask->path, true}, error) < 0)
            return -1;
    }
    return 0;
}

/*
 * It may still be in a grant or a runtime, in a part that was not walked. A refresh passes over
 * what it cannot open, so the strict walk comes first there too.
 */
static int correct(struct grants *grants, const char *path, struct error *error)
{
    if (walk_tree(&(struct walk){remove_entry, grants, .is_strict = true}, path, error) < 0)
        return -1;
    return path_rules_find(grants->rules, path) ? grants_refresh(grants, path, false, error) : 0;
}

int grants_remove_departed(struct grants *grants, struct error *error)
{
    const struct grant_record *record = grants->record;
    cleanup_list struct list paths = {0};
    if (!record->is_reused)
        return 0;
    if (file_index_find_departed(&record->index, &record->earlier, &record->journal.changes.trees,
                                 &paths, error) < 0)
        return -1;
    for (const char *const *path = list_strings(&paths); *path; path++)
        if (correct(grants, *path, error) < 0)
            return -1;
    return check_known_paths(grants, error);
}
