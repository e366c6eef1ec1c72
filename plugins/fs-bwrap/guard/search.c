#include <dirent.h>
#include <fcntl.h>

#include "lib/path.h"
#include "lib/plugin.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "plugins/fs-bwrap/guard/state.h"

enum {
    NESTING_LIMIT = 200 /* each level holds a descriptor */
};

static const struct rule unsearchable = {
    .cover = COVER_HIDDEN,
    .reason = "hidden by default: a folder that cannot be searched for secrets",
};

/* The variables that move rows of the home elsewhere. */
static const struct {
    const char *variable;
    const char *prefix;
} moved_folders[] = {{"XDG_CONFIG_HOME", ".config/"}, {"XDG_DATA_HOME", ".local/share/"}};

/* A directory that is being searched. */
struct walk {
    struct guard *guard;
    int fd; /* AT_FDCWD above the first directory */
    unsigned nesting;
    bool whole; /* every starting point gets a walk of its own */
    struct standing standing;
    struct list children; /* the paths of the directories in it that are still to search */
};

static int search_children(struct walk *walk, int result);

static int inspect_built_in(struct guard *guard, const char *path, unsigned char type)
{
    static const char *const marks_of_git[] = {"objects", "refs", "hooks", NULL};
    const char *name = path_name(path);
    const struct rule *row = rules_row(guard, path, type == DT_DIR);
    if (row)
        return spot_name(guard, path, row);
    bool is_git = text_equal(name, ".git");
    if (!guard->writes || !(is_git || text_among(name, marks_of_git)))
        return 0;
    cleanup_free char *parent = path_parent(path);
    if (!parent)
        return error_memory(&guard->error);
    return is_git ? git_survey(guard, parent) : git_survey_bare(guard, parent);
}

/* Looks at one entry of a directory. */
static int inspect(struct walk *walk, const char *path, unsigned char type)
{
    struct guard *guard = walk->guard;
    struct stat status;
    if (type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = IFTODT(status.st_mode);
    else if (type == DT_UNKNOWN && spot_unreadable(guard, path) < 0)
        return -1;
    const struct rule *glob = rules_glob(guard, path, walk->standing.granted);
    if (glob)
        return spot_name(guard, path, glob);
    if ((walk->standing.depth > 0 && inspect_built_in(guard, path, type) < 0) ||
        ((type == DT_SOCK || type == DT_FIFO) && sockets_check(guard, path) < 0))
        return -1;
    if (type != DT_DIR || (walk->standing.depth <= 1 && guard->globs.count == 0))
        return 0;
    return list_add_text(&walk->children, path) < 0 ? error_memory(&guard->error) : 0;
}

/* Most entries are files that their first byte rules out. */
static bool is_plain(const struct guard *guard, const struct dirent64 *entry)
{
    const char *name = entry->d_name;
    if (entry->d_type == DT_REG || entry->d_type == DT_LNK)
        return guard->globs.count == 0 && !guard->initials[(unsigned char)*name];
    return text_equal(name, ".") || text_equal(name, "..");
}

/* 1 with errno if the directory cannot be read to its end. Its buffers stay out of the recursion.
 */
__attribute__((noinline)) static int list_entries(struct walk *walk, const char *directory)
{
    _Alignas(struct dirent64) char entries[32768];
    char path[PATH_MAX];
    char *name = stpcpy(stpcpy(path, directory), "/");
    ssize_t length = 0;
    while ((length = getdents64(walk->fd, entries, sizeof entries)) > 0)
        for (const char *next = entries; next < entries + length;) {
            const struct dirent64 *entry = (const void *)next;
            next += entry->d_reclen;
            if (is_plain(walk->guard, entry) ||
                !memccpy(name, entry->d_name, '\0', (size_t)(path + sizeof path - name)))
                continue;
            if (inspect(walk, path, entry->d_type) < 0)
                return -1;
        }
    return length == 0 || errno == ENOENT ? 0 : 1;
}

/*
 * What cannot be listed may still be entered by name, or opened up with chmod: an earlier run could
 * have shut a folder so that this search misses a secret. Such a folder is hidden whole. One that
 * appears during the run is left to its maker.
 */
static int shut_out(struct guard *guard, const char *directory)
{
    struct stat status;
    int cause = errno;
    if (cause == ENOENT || cause == ENOTDIR || cause == ELOOP)
        return 0;
    if (cause == ENOMEM || cause == EMFILE || cause == ENFILE || cause == ENOSYS)
        return error_errno(&guard->error, "cannot search %s", directory);
    if (guard->running)
        return spot_unreadable(guard, directory);
    /* A mount that is broken, or another user's FUSE mount, fails the sandbox in the same way. */
    if (lstat(directory, &status) < 0)
        return 0;
    const struct spot *spot = table_find(&guard->spots, directory);
    if (spot && spot->mount && spot->mount->kind == MOUNT_GRANT) {
        errno = cause;
        return spot_unreadable(guard, directory);
    }
    bool is_own = status.st_uid == geteuid() && is_writable(guard, directory);
    return is_own || access(directory, X_OK) == 0 ? spot_name(guard, directory, &unsearchable) : 0;
}

static bool is_start(const struct spot *spot)
{
    return spot->mount ? spot->mount->is_directory : spot->depth > 0;
}

static int open_directory(const struct walk *parent, const char *directory)
{
    char inside[PATH_MAX];
    if (parent->nesting >= NESTING_LIMIT || strlen(directory) + NAME_MAX + 2 >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    /* The final dot takes the right to enter, as well as the right to list. */
    (void)stpcpy(stpcpy(inside, parent->fd == AT_FDCWD ? directory : path_name(directory) - 1),
                 "/.");
    return route_open(parent->fd, inside, O_RDONLY | O_DIRECTORY);
}

static int search_directory(const struct walk *parent, const char *directory,
                            struct standing standing)
{
    struct guard *guard = parent->guard;
    if (standing.hide ||
        (standing.depth == 0 && !rules_glob_below(guard, directory, standing.granted)))
        return 0;
    cleanup_fd int fd = open_directory(parent, directory);
    if (fd < 0)
        return shut_out(guard, directory);
    /* The watch comes first, so that a name is either listed or reported. */
    bool is_watched =
        !standing.in_dependencies && (!standing.unwatched || standing.depth > standing.unwatched);
    if (is_watched && spot_watch(guard, directory, fd) < 0)
        return -1;
    struct walk walk = {guard, fd, parent->nesting + 1, parent->whole, standing};
    int result = list_entries(&walk, directory);
    return search_children(&walk, result > 0 ? shut_out(guard, directory) : result);
}

/* Frees the list, and searches it unless `result` is a failure already. */
static int search_children(struct walk *walk, int result)
{
    for (size_t i = 0; result == 0 && i < walk->children.count; i++) {
        const char *path = walk->children.items[i];
        const struct spot *spot = table_find(&walk->guard->spots, path);
        const struct view_mount *mount = table_find(&walk->guard->view->by_path, path);
        if ((walk->whole && spot && is_start(spot)) || (mount && !view_shows_host(mount)))
            continue;
        struct standing standing = walk->standing;
        rules_descend(&standing, path, spot);
        result = search_directory(walk, path, standing);
    }
    list_free(&walk->children);
    return result;
}

int search_new(struct guard *guard, const char *path, bool is_directory)
{
    cleanup_free char *parent = path_parent(path);
    if (!parent)
        return error_memory(&guard->error);
    struct walk walk = {.guard = guard, .fd = AT_FDCWD, .standing = rules_standing(guard, parent)};
    if (spot_revisit(guard, path) < 0)
        return -1;
    return walk.standing.hide
               ? 0
               : search_children(&walk, inspect(&walk, path, is_directory ? DT_DIR : DT_UNKNOWN));
}

static int name_below(struct guard *guard, const char *base, const char *rest,
                      const struct rule *rule)
{
    cleanup_free char *path = path_clean(base, rest);
    return path ? spot_name(guard, path, rule) : error_memory(&guard->error);
}

/* Even where the home is not granted: a link may lead from there into a grant. */
static int look_up_home(struct guard *guard)
{
    for (size_t i = 0; i < secret_count; i++) {
        const char *pattern = secrets[i].pattern;
        const char *rest = pattern[0] == '~' ? pattern + 2 : pattern;
        if (!path_is_glob(rest) && name_below(guard, guard->home, rest, &guard->rows[i]) < 0)
            return -1;
        for (size_t j = 0; j < COUNT(moved_folders); j++) {
            const char *below = text_after(rest, moved_folders[j].prefix);
            const char *base = below ? plugin_getenv(guard->host, moved_folders[j].variable) : NULL;
            if (base && path_is_absolute(base) &&
                name_below(guard, base, below, &guard->rows[i]) < 0)
                return -1;
        }
    }
    return 0;
}

/* A mount may lie within something that a rule names, or within a repository. */
static int look_above(struct guard *guard, const struct view_mount *mount)
{
    bool granted = rules_standing(guard, mount->path).granted;
    struct prefixes prefix;
    for (prefixes_start(&prefix, mount->path); prefixes_next(&prefix);) {
        bool is_directory = mount->is_directory || !prefixes_at_end(&prefix);
        const struct rule *rule = rules_glob(guard, prefix.text, granted);
        if (!rule && mount->kind == MOUNT_RUNTIME)
            rule = rules_row(guard, prefix.text, is_directory);
        if ((rule && spot_name(guard, prefix.text, rule) < 0) ||
            (mount->writable && !prefixes_at_end(&prefix) && git_survey(guard, prefix.text) < 0))
            return -1;
    }
    return 0;
}

static int look_at_mount(struct guard *guard, const struct view_mount *mount)
{
    if (!view_shows_host(mount))
        return 0;
    if (look_above(guard, mount) < 0 || spot_queue(guard, mount->path) < 0)
        return -1;
    return !mount->writable && is_movable(guard, mount->path)
               ? spot_watch_parents(guard, mount->path)
               : 0;
}

static int look_up_names(struct guard *guard)
{
    if (guard->writes && git_survey_user(guard) < 0)
        return -1;
    for (size_t i = 0; i < guard->named.count; i++) {
        const struct rule *rule = guard->named.items[i];
        if (spot_name(guard, rule->pattern, rule) < 0)
            return -1;
    }
    for (size_t i = 0; i < guard->view->mounts.count; i++)
        if (look_at_mount(guard, guard->view->mounts.items[i]) < 0)
            return -1;
    return look_up_home(guard);
}

int search_all(struct guard *guard)
{
    const struct walk top = {.guard = guard, .fd = AT_FDCWD, .whole = true};
    if (look_up_names(guard) < 0)
        return -1;
    guard->searched = true;
    for (size_t i = 0; i < table_count(&guard->spots); i++) {
        const char *path = table_key(&guard->spots, i);
        if (is_start(table_value(&guard->spots, i)) && is_visible(guard, path) &&
            search_directory(&top, path, rules_standing(guard, path)) < 0)
            return -1;
    }
    return sockets_survey(guard);
}
