#include <dirent.h>
#include <fcntl.h>

#include "lib/path.h"
#include "lib/plugin.h"
#include "lib/text.h"
#include "plugins/fs-bwrap/guard/state.h"

enum {
    /* About 25,000 names. Each mount has a name, so this bounds the mounts too. */
    STORED_LIMIT = 4 << 20,
    LINK_LIMIT = 40,
};

/* One rule on its way through links. */
struct trail {
    const struct rule *rule;
    unsigned links;
    bool planted; /* the sandbox could have made one of them */
};

static int visit(struct guard *guard, const char *path, struct trail trail);

int host_open(const char *path, int flags)
{
    return open_plainly(AT_FDCWD, path, flags);
}

static bool is_missing(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ENAMETOOLONG;
}

const struct view_mount *next_place(const struct guard *guard, const char *path, size_t *cursor,
                                    char place[PATH_MAX])
{
    while (*cursor <= guard->aliases.count) {
        const struct view_mount *alias = *cursor ? guard->aliases.items[*cursor - 1] : NULL;
        ++*cursor;
        if (alias && !path_below(alias->source, path))
            continue;
        if (snprintf(place, PATH_MAX, "%s%s", alias ? alias->path : "",
                     path + (alias ? strlen(alias->source) : 0)) >= PATH_MAX)
            continue;
        const struct view_mount *mount = view_find(guard->view, place);
        if (mount && (alias ? mount == alias
                            : mount->source && mount->kind != MOUNT_PRIVATE &&
                                  text_equal(mount->source, mount->path)))
            return mount;
    }
    return NULL;
}

bool is_visible(const struct guard *guard, const char *path)
{
    char place[PATH_MAX];
    size_t cursor = 0;
    return next_place(guard, path, &cursor, place) != NULL;
}

bool is_writable(const struct guard *guard, const char *path)
{
    char place[PATH_MAX];
    size_t cursor = 0;
    const struct view_mount *mount = NULL;
    while ((mount = next_place(guard, path, &cursor, place)) && !mount->writable)
        continue;
    return mount != NULL;
}

void *remember(struct guard *guard, struct table *table, const char *key, size_t size)
{
    void *value = table_find(table, key);
    if (value)
        return value;
    /* The policy's own paths do not count: the limit on its rules bounds them. */
    if (guard->searched)
        guard->stored += sizeof(struct table_entry) + size + strlen(key);
    if (guard->stored > STORED_LIMIT)
        error_format(&guard->error, 0, "too many files to hide or protect, at %s", key);
    else if (!(value = table_add(table, key, size)))
        error_format(&guard->error, 0, "out of memory");
    return value;
}

struct spot *spot_add(struct guard *guard, const char *path)
{
    return remember(guard, &guard->spots, path, sizeof(struct spot));
}

int spot_queue(struct guard *guard, const char *path)
{
    struct spot *spot = spot_add(guard, path);
    if (!spot)
        return -1;
    if (!spot->queued && list_add_text(&guard->queue, path) < 0)
        return error_memory(&guard->error);
    spot->queued = true;
    return 0;
}

int spot_watch(struct guard *guard, const char *directory, int fd)
{
    if (guard->host->run->flags & WARDEN_RUN_DRY)
        return 0;
    return watches_add(&guard->watches, directory, fd, &guard->error);
}

int spot_watch_parents(struct guard *guard, const char *path)
{
    struct prefixes parent;
    for (prefixes_start(&parent, path); prefixes_next(&parent) && !prefixes_at_end(&parent);) {
        struct spot *spot = spot_add(guard, parent.text);
        if (!spot)
            return -1;
        if (spot->watched_in == guard->pass)
            continue;
        spot->watched_in = guard->pass;
        if (!is_visible(guard, parent.text))
            continue;
        cleanup_fd int fd = host_open(parent.text, O_RDONLY | O_DIRECTORY);
        if (fd < 0 && !is_missing() && errno != ELOOP)
            return error_errno(&guard->error, "cannot watch %s", parent.text);
        if (fd >= 0 && spot_watch(guard, parent.text, fd) < 0)
            return -1;
    }
    return 0;
}

/* Covering the system on a link's word would only break the next run. */
static bool touches_system(const struct guard *guard, const char *path)
{
    for (size_t i = 0; i < guard->view->mounts.count; i++) {
        const struct view_mount *mount = guard->view->mounts.items[i];
        if (mount->kind == MOUNT_SYSTEM && mount->source &&
            (path_below(mount->source, path) || path_below(path, mount->source)))
            return !rules_standing(guard, path).granted;
    }
    return false;
}

/* Pins a link, and passes the rule on to where it leads. `rest` is empty or starts with a slash. */
static int follow_link(struct guard *guard, const char *link, const char *target, const char *rest,
                       struct trail trail)
{
    struct spot *spot = spot_add(guard, link);
    if (!spot || spot_queue(guard, link) < 0)
        return -1;
    spot->is_link = true;
    trail.planted = trail.planted || is_writable(guard, link);
    cleanup_free char *parent = path_parent(link);
    cleanup_free char *joined = text_format("%s%s", target, rest);
    cleanup_free char *next = parent && joined ? path_clean(parent, joined) : NULL;
    if (!next)
        return error_memory(&guard->error);
    if (++trail.links > LINK_LIMIT ||
        ((trail.planted || !trail.rule->firm) && touches_system(guard, next)))
        return 0;
    return visit(guard, next, trail);
}

static int follow_first_link(struct guard *guard, const char *path, struct trail trail)
{
    char target[PATH_MAX];
    struct prefixes prefix;
    for (prefixes_start(&prefix, path); prefixes_next(&prefix);) {
        ssize_t length = readlink(prefix.text, target, sizeof target - 1);
        if (length >= 0) {
            target[length] = '\0';
            return follow_link(guard, prefix.text, target, path + prefix.length, trail);
        }
        if (errno != EINVAL)
            return is_missing() || errno == ELOOP
                       ? 0
                       : error_errno(&guard->error, "cannot examine %s", prefix.text);
    }
    return 0;
}

/* A hook is often a link to a script in the work tree, and a key one into a dotfiles repository. */
static int follow_links_in(struct guard *guard, const char *directory, struct trail trail)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, NULL);
    if (count < 0)
        return is_missing() ? 0 : error_errno(&guard->error, "cannot list %s", directory);
    int result = 0;
    for (int i = 0; i < count; i++) {
        cleanup_free struct dirent *entry = entries[i];
        if (result < 0 || entry->d_type != DT_LNK)
            continue;
        struct stat status;
        cleanup_free char *link = path_join(directory, entry->d_name);
        if (!link)
            result = error_memory(&guard->error);
        else if (stat(link, &status) < 0 || !S_ISDIR(status.st_mode))
            result = follow_first_link(guard, link, trail);
    }
    free(entries);
    return result;
}

static int is_subject(struct guard *guard, const char *path, const struct rule *rule,
                      const struct stat *status)
{
    if (rule->subject == SUBJECT_HOST_SOCKET)
        return sockets_is_hosts(guard, path, status);
    return rule->subject == SUBJECT_ANY || !S_ISDIR(status->st_mode);
}

/*
 * Brings the rule into force for a file that exists. What runs later stays writable if it is new:
 * its maker may be `git init` or a checkout in the sandbox, which have not finished with it.
 */
static int enforce(struct guard *guard, const char *path, struct spot *spot,
                   const struct rule *rule, const struct stat *status)
{
    int applies = is_subject(guard, path, rule, status);
    if (applies < 0)
        return -1;
    spot->is_link = false;
    if (rule == spot->hide)
        spot->hidden = applies;
    else if (rule == spot->protect && applies && (rule->firm || !guard->running))
        spot->read_only = true;
    if (applies && (spot->hidden || spot->read_only) && spot_queue(guard, path) < 0)
        return -1;
    return applies;
}

static struct spot *attach(struct guard *guard, const char *path, const struct rule *rule)
{
    struct spot *spot = spot_add(guard, path);
    if (!spot)
        return NULL;
    bool hides = rule->cover == COVER_HIDDEN;
    const struct rule **slot = hides ? &spot->hide : &spot->protect;
    if (!*slot || rule->firm > (*slot)->firm || rule->subject < (*slot)->subject)
        *slot = rule;
    bool matters = hides ? is_visible(guard, path) : is_writable(guard, path);
    return matters && spot_watch_parents(guard, path) < 0 ? NULL : spot;
}

static int greet(struct guard *guard, const char *path, struct spot *spot, const struct rule *rule)
{
    bool is_news = guard->running && !spot->seen && rule->runs_later && is_writable(guard, path);
    spot->seen = true;
    return is_news ? covers_warn(guard, path, rule) : 0;
}

static int visit(struct guard *guard, const char *path, struct trail trail)
{
    const struct rule *rule = trail.rule;
    struct stat status;
    struct spot *spot = attach(guard, path, rule);
    if (!spot)
        return -1;
    cleanup_fd int fd = host_open(path, O_PATH);
    if (fd < 0 && errno == ELOOP)
        return follow_first_link(guard, path, trail);
    if (fd < 0 && errno == EACCES && guard->running)
        status.st_mode = S_IFREG; /* The sandbox may have shut a parent to keep the guard out. */
    else if (fd < 0 || fstat(fd, &status) < 0)
        return is_missing() ? 0 : error_errno(&guard->error, "cannot examine %s", path);
    bool is_first = !spot->seen;
    if (S_ISLNK(status.st_mode))
        return greet(guard, path, spot, rule) < 0 ? -1 : follow_first_link(guard, path, trail);
    int applies = enforce(guard, path, spot, rule, &status);
    if (applies <= 0 || fd < 0)
        return applies < 0 ? -1 : 0;
    if (greet(guard, path, spot, rule) < 0)
        return -1;
    bool has_links = is_first && S_ISDIR(status.st_mode) && !rule->firm &&
                     (rule->secret || rule->runs_later) &&
                     !(spot->mount && spot->mount->kind == MOUNT_GRANT);
    return has_links ? follow_links_in(guard, path, trail) : 0;
}

int spot_name(struct guard *guard, const char *path, const struct rule *rule)
{
    if (rule->cover == COVER_READ_ONLY && !guard->writes)
        return attach(guard, path, rule) ? 0 : -1;
    return visit(guard, path, (struct trail){.rule = rule});
}

/* Only the host can have replaced a config that was protected, so the new one is taken on trust. */
static int survey_again(struct guard *guard, const char *work_tree)
{
    bool running = guard->running;
    guard->running = false;
    int result = git_survey(guard, work_tree);
    guard->running = running;
    return result;
}

static int revisit_one(struct guard *guard, const char *path, const struct spot *spot)
{
    if ((spot->hide && spot_name(guard, path, spot->hide) < 0) ||
        (spot->protect && spot_name(guard, path, spot->protect) < 0) ||
        (spot->mount && spot_queue(guard, path) < 0))
        return -1;
    return spot->repository && spot->read_only && spot->changed
               ? survey_again(guard, spot->repository)
               : 0;
}

int spot_revisit(struct guard *guard, const char *path)
{
    struct spot *spot = table_find(&guard->spots, path);
    if (spot) {
        spot->changed = true;
        if (spot->watched_in == 0)
            return revisit_one(guard, path, spot);
    } else if (!path_is_root(path)) {
        return 0;
    }
    guard->pass++;
    for (size_t i = 0, count = table_count(&guard->spots); i < count; i++)
        if (path_below(path, table_key(&guard->spots, i)) &&
            revisit_one(guard, table_key(&guard->spots, i), table_value(&guard->spots, i)) < 0)
            return -1;
    return 0;
}
