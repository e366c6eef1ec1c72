#include "cli/profiles/profile_store.h"

#include "cli/edit/text_file.h"
#include "core/policy/installation.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

#define SUFFIX ".yaml"

enum {
    MAX_PROFILE_BYTES = 64 * 1024,
    MAX_PROFILES = 2000, /* in one directory */
    MAX_EXTENDED = 16,
};

enum origin {
    USER,
    ADMINISTRATOR,
    INSTALLED,
    ORIGINS
};

static const char *const origin_names[ORIGINS] = {"user", "administrator", "installed"};

struct profile_loader {
    char *directories[ORIGINS]; /* with links resolved; NULL for one that does not exist */
    struct hashmap seen;
    struct list *profiles;
    struct report *report;
};

static void profile_loader_free(struct profile_loader *loader)
{
    for (size_t i = 0; i < ORIGINS; i++)
        free(loader->directories[i]);
    hashmap_free(&loader->seen);
}

static int find_directories(struct profile_loader *loader)
{
    cleanup_installation struct installation install = {0};
    cleanup_free char *user = os_config_directory();
    cleanup_free char *system = os_system_config_directory();
    if (installation_find(&install, NULL, loader->report) < 0)
        return -1;
    const char *const bases[ORIGINS] = {user, system, install.data_directory};
    for (size_t i = 0; i < ORIGINS; i++) {
        cleanup_free char *path = bases[i] ? path_join(bases[i], "profiles") : NULL;
        loader->directories[i] = path ? os_real_path(path) : NULL;
        if (!loader->directories[i] && (!path || (errno != ENOENT && errno != ENOTDIR)))
            return report_add(loader->report, path, "cannot look for profiles: %s",
                              strerror(errno));
    }
    return 0;
}

/* Only the directory is read-only to sandboxes, so a link may not lead out of it. */
static int read_file(struct profile_file *file, const char *directory, enum origin origin,
                     struct error *error)
{
    struct os_status status;
    cleanup_free char *real = os_real_path(file->path);
    if (!real || os_stat(real, &status) < 0)
        return error_errno(error, "cannot open %s", file->path);
    if (status.kind != OS_FILE)
        return error_set(error, "%s is not a regular file", file->path);
    if (origin == USER && !path_below(directory, real))
        return error_set(error, "%s leads out of its folder; copy it, or link the whole folder",
                         file->path);
    if (origin != USER && os_check_trusted(real, error) < 0)
        return error_wrap(error, "a profile is not trusted");
    cleanup_text_file struct text_file decoded = {0};
    if (text_file_read(&decoded, real, MAX_PROFILE_BYTES, error) < 0)
        return -1;
    buffer_text(&file->text, decoded.text);
    return file->text.failed ? error_memory(error) : 0;
}

static int add_file(struct profile_loader *loader, struct profile *profile, enum origin origin,
                    const char *path)
{
    struct error error;
    struct profile_file *file = list_new(&profile->files, sizeof *file);
    if (!file || !(file->path = strdup(path)))
        return report_add(loader->report, NULL, "out of memory");
    if (read_file(file, loader->directories[origin], origin, &error) < 0)
        return report_add(loader->report, NULL, "%s", error.message);
    return profile_parse_file(profile, loader->report);
}

/* A profile can extend what its own directory has, or a later one. */
static int add_extended(struct profile_loader *loader, struct profile *profile, enum origin origin,
                        const char *name)
{
    const struct profile_file *own = profile->files.items[0];
    if (profile->files.count > MAX_EXTENDED)
        return report_add(loader->report, own->path, "extends more than %d files", MAX_EXTENDED);
    for (; origin < ORIGINS && !strpbrk(name, "/\\"); origin++) {
        const char *directory = loader->directories[origin];
        cleanup_free char *path =
            directory ? text_format("%s/common/%s" SUFFIX, directory, name) : NULL;
        if (directory && !path)
            return report_add(loader->report, NULL, "out of memory");
        if (path && !file_is_missing(path))
            return add_file(loader, profile, origin, path);
    }
    return report_add(loader->report, own->path, "extends: there is no common/%s" SUFFIX, name);
}

static int read_profile(struct profile_loader *loader, struct profile *profile, enum origin origin,
                        const char *file_name)
{
    cleanup_free char *path = path_join(loader->directories[origin], file_name);
    profile->origin = origin_names[origin];
    profile->name = text_slice(file_name, strlen(file_name) - strlen(SUFFIX));
    if (!path || !profile->name)
        return report_add(loader->report, NULL, "out of memory");
    if (add_file(loader, profile, origin, path) < 0)
        return -1;
    /* The section grows as files are read, and holds each name once, so a cycle ends. */
    const struct hashmap *extended = profile_section(profile, "extends");
    for (size_t i = 0; i < hashmap_count(extended); i++)
        if (add_extended(loader, profile, origin, hashmap_key(extended, i)) < 0)
            return -1;
    return profile_check_settings(profile, loader->report);
}

static void add_profile(struct profile_loader *loader, enum origin origin, const char *file_name)
{
    if (*file_name == '.' || !text_ends(file_name, SUFFIX) ||
        hashmap_find(&loader->seen, file_name))
        return;
    struct profile *profile = hashmap_add(&loader->seen, file_name, 1)
                                  ? list_new(loader->profiles, sizeof *profile)
                                  : NULL;
    if (!profile) {
        report_add(loader->report, NULL, "out of memory");
    } else if (read_profile(loader, profile, origin, file_name) < 0) {
        profile_free(profile);
        free(list_remove(loader->profiles, loader->profiles->count - 1));
    }
}

static bool is_misnamed(const char *name)
{
    return *name != '.' &&
           (text_ends(name, ".yml") || text_ends(name, ".YAML") || text_ends(name, SUFFIX ".txt"));
}

static void add_directory(struct profile_loader *loader, enum origin origin)
{
    const char *directory = loader->directories[origin];
    cleanup_list struct list names = {0};
    if (directory && os_list_directory(directory, &names) < 0)
        report_add(loader->report, directory, "cannot list the profiles: %s", strerror(errno));
    if (names.count > MAX_PROFILES) {
        report_add(loader->report, directory, "has more than %d profiles", MAX_PROFILES);
        return;
    }
    list_sort_text(&names);
    for (size_t i = 0; i < names.count; i++)
        if (is_misnamed(names.items[i]))
            report_add(loader->report, directory, "rename %s: a profile's name ends in " SUFFIX,
                       (char *)names.items[i]);
        else
            add_profile(loader, origin, names.items[i]);
}

int profiles_load(struct list *profiles, struct report *report)
{
    __attribute__((cleanup(profile_loader_free))) struct profile_loader loader = {
        .profiles = profiles, .report = report};
    size_t problems = report->count;
    if (find_directories(&loader) < 0)
        return -1;
    for (enum origin origin = USER; origin < ORIGINS; origin++)
        add_directory(&loader, origin);
    return report->count > problems ? -1 : 0;
}

const struct profile *profiles_find(const struct list *profiles, const struct launch *launch)
{
    const char *key = launch_profile_key(launch->kind);
    for (size_t i = 0; key && i < profiles->count; i++)
        if (hashmap_find(profile_section(profiles->items[i], key), launch->name))
            return profiles->items[i];
    return NULL;
}

void profiles_free(struct list *profiles)
{
    for (size_t i = 0; i < profiles->count; i++)
        profile_free(profiles->items[i]);
    list_free(profiles);
}
