#include "linux/path_plan/shims.h"

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/plugin/plugin_support.h"
#include "linux/path_plan/tool_versions.h"

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    MAX_CONFIG = 256 << 10
};

static const struct version_manager {
    const char *name;
    const char *data_pattern; /* the directory that holds shims/ and installs/ */
    const char *data_variable;
    const char *version_prefix; /* of a variable such as MISE_NODE_VERSION */
    const char *const *files;   /* in each directory from the start upwards, the first winning */
} managers[] = {
    {"mise", "/**/mise", "MISE_DATA_DIR", "MISE_",
     FILES(".mise.local.toml", "mise.local.toml", ".mise.toml", "mise.toml", ".mise/config.toml",
           "mise/config.toml", ".config/mise.toml", ".config/mise/config.toml", ".tool-versions")},
    {"asdf", "/**/.asdf", "ASDF_DATA_DIR", "ASDF_", FILES(".tool-versions")},
};

/* Where a program lies below installs/TOOL/VERSION. */
static const char *const program_directories[] = {"bin", ".", "*/bin", "*"};

struct shim {
    struct path_plan *plan;
    const struct version_manager *manager;
    const char *name;
    const char *data;
    struct hashmap pins;
};

/* A sandbox may have written the file, so one that is odd pins nothing and stops no run. */
static int read_pins(struct shim *shim, const char *directory, const char *name)
{
    struct stat status;
    struct error *error = &shim->plan->error;
    cleanup_buffer struct buffer text = {0};
    cleanup_free char *path = directory ? path_join(directory, name) : NULL;
    if (!path)
        return directory ? error_memory(error) : 0;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || access(path, R_OK) < 0)
        return 0;
    if (status.st_size > MAX_CONFIG) {
        plugin_notice(shim->plan->host, NULL,
                      "%s is over the limit of %d KiB, so it pins no version", path,
                      MAX_CONFIG >> 10);
        return 0;
    }
    if (file_read(path, MAX_CONFIG, &text, error) < 0)
        return -1;
    return tool_versions_parse(buffer_string(&text), text_ends(name, ".toml"), &shim->pins) < 0
               ? error_memory(error)
               : 0;
}

static int read_directory_pins(struct shim *shim, const char *directory)
{
    for (const char *const *name = shim->manager->files; *name; name++)
        if (read_pins(shim, directory, *name) < 0)
            return -1;
    return 0;
}

static int read_variable_pins(struct shim *shim)
{
    for (const char *const *entry = shim->plan->host->run->environment; *entry; entry++) {
        const char *tool = text_after(*entry, shim->manager->version_prefix);
        const char *end = tool ? strstr(tool, "_VERSION=") : NULL;
        if (end &&
            tool_versions_add(&shim->pins, tool, (size_t)(end - tool), strchr(end, '=') + 1) < 0)
            return error_memory(&shim->plan->error);
    }
    return 0;
}

static int read_all_pins(struct shim *shim)
{
    const struct warden_host *host = shim->plan->host;
    cleanup_free char *directory = strdup(host->run->directory);
    if (!directory)
        return error_memory(&shim->plan->error);
    if (read_variable_pins(shim) < 0)
        return -1;
    for (char *slash; (slash = strrchr(directory, '/')); *slash = '\0')
        if (read_directory_pins(shim, directory) < 0)
            return -1;
    if (text_equal(shim->manager->name, "mise") &&
        (read_pins(shim, plugin_getenv(host, "MISE_CONFIG_DIR"), "config.toml") < 0 ||
         read_pins(shim, plugin_getenv(host, "XDG_CONFIG_HOME"), "mise/config.toml") < 0))
        return -1;
    return read_directory_pins(shim, host->run->home);
}

static int find_in_version(struct shim *shim, const char *root, char **program)
{
    for (size_t i = 0; i < COUNT(program_directories) && !*program; i++) {
        cleanup_list struct list paths = {0};
        cleanup_free char *pattern = text_format("%s/%s", program_directories[i], shim->name);
        if (!pattern)
            return error_memory(&shim->plan->error);
        if (plan_glob(shim->plan, root, pattern, &paths) < 0)
            return -1;
        struct stat status;
        if (paths.count > 0 && stat(paths.items[0], &status) == 0 && S_ISREG(status.st_mode) &&
            !(*program = path_clean("/", paths.items[0])))
            return error_memory(&shim->plan->error);
    }
    return 0;
}

/* mise calls the directory "node", whichever name the pin uses. */
static const char *install_name(const struct shim *shim, const char *tool)
{
    static const char *const aliases[][2] = {{"nodejs", "node"}, {"golang", "go"}};
    for (size_t i = 0; text_equal(shim->manager->name, "mise") && i < COUNT(aliases); i++)
        if (text_equal(tool, aliases[i][0]))
            return aliases[i][1];
    return tool;
}

/* For a partial version such as "20", mise keeps a link to the newest that is installed. */
static int find_pinned(struct shim *shim, char **program)
{
    for (size_t i = 0; i < hashmap_count(&shim->pins); i++) {
        const struct list *versions = hashmap_value(&shim->pins, i);
        for (size_t j = 0; j < versions->count && !*program; j++) {
            cleanup_free char *root = text_format("%s/installs/%s/%s", shim->data,
                                                  install_name(shim, hashmap_key(&shim->pins, i)),
                                                  (char *)versions->items[j]);
            if (!root)
                return error_memory(&shim->plan->error);
            if (find_in_version(shim, root, program) < 0)
                return -1;
        }
    }
    return 0;
}

static const struct version_manager *find_manager(const struct warden_host *host, const char *data)
{
    for (size_t i = 0; i < COUNT(managers); i++) {
        const char *chosen = plugin_getenv(host, managers[i].data_variable);
        if (path_match(managers[i].data_pattern, data) || (chosen && text_equal(chosen, data)))
            return &managers[i];
    }
    return NULL;
}

int shim_resolve(struct path_plan *plan, const char *path, char **program)
{
    if (!path_match("/**/shims/*", path))
        return 0;
    cleanup_free char *data = path_clean(path, "../..");
    if (!data)
        return error_memory(&plan->error);
    struct shim shim = {plan, find_manager(plan->host, data), path_name(path), data};
    if (!shim.manager)
        return 0;
    int result = read_all_pins(&shim) < 0 || find_pinned(&shim, program) < 0 ? -1 : 1;
    tool_versions_free(&shim.pins);
    if (result > 0 && !*program)
        plugin_notice(plan->host, NULL,
                      "%s is a shim, but no installed version is pinned for this directory, so "
                      "PATH is searched further; `%s which %s` prints a path that you can run",
                      path, shim.manager->name, shim.name);
    return result;
}
