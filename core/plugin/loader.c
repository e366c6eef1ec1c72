#include "core/plugin/loader.h"

#include <ltdl.h>

#include "core/platform/platform.h"
#include "core/policy/rule_set.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

/* The descriptor of ABI 1.0 ends with `answer`. */
#define MIN_DESCRIPTOR_SIZE (offsetof(struct warden_plugin, answer) + sizeof(void (*)(void)))

const char *loader_kind_name(uint32_t kind)
{
    static const char *const names[] = {
        [WARDEN_KIND_FILESYSTEM] = "filesystem",
        [WARDEN_KIND_NETWORK] = "network",
        [WARDEN_KIND_ENVIRONMENT] = "environment",
        [WARDEN_KIND_AUDIT] = "audit",
        [WARDEN_KIND_STDIO] = "stdio",
    };
    return kind < COUNT(names) ? names[kind] : NULL;
}

/*
 * libltdl searches the environment for a bare name and lets a .la file redirect a load, so it only
 * ever gets an absolute path with the platform's suffix. The file stays loaded, because a thread of
 * a dropped sink may still be running in it.
 */
static int open_library(struct plugin_library *library, struct error *error)
{
    static bool initialised;
    lt_dladvise advice = NULL;
    if (!initialised && lt_dlinit() != 0)
        return error_set(error, "libltdl does not start");
    initialised = true;
    if (lt_dladvise_init(&advice) == 0 && lt_dladvise_local(&advice) == 0 &&
        lt_dladvise_resident(&advice) == 0)
        library->handle = lt_dlopenadvise(library->path, advice);
    lt_dladvise_destroy(&advice);
    if (library->handle)
        return 0;
    platform_explain_load(library->path, error);
    return error_wrap(error, "corrupt, or not a library for this machine");
}

static int read_descriptor(struct plugin_library *library, struct error *error)
{
    const struct warden_plugin *(*entry)(void) = NULL;
    void *symbol = lt_dlsym(library->handle, "warden_plugin_v1");
    if (!symbol)
        return error_set(error, "not a plugin for ABI 1: it does not export warden_plugin_v1");
    memcpy(&entry, &symbol, sizeof entry);
    const struct warden_plugin *plugin = entry();
    if (!plugin)
        return error_set(error, "warden_plugin_v1 returned NULL");
    if (plugin->abi_major != WARDEN_ABI_MAJOR)
        return error_set(error, "built for plugin ABI %u, but this Warden has ABI %d",
                         plugin->abi_major, WARDEN_ABI_MAJOR);
    if (plugin->size < MIN_DESCRIPTOR_SIZE)
        return error_set(error, "its descriptor's size, %u, is too small", (unsigned)plugin->size);
    memcpy(&library->plugin, plugin, plugin->size < sizeof *plugin ? plugin->size : sizeof *plugin);
    return 0;
}

static int check_descriptor(const struct warden_plugin *plugin, const char *file,
                            struct error *error)
{
    bool is_sink = plugin->kind == WARDEN_KIND_AUDIT;
    if (!plugin->name || !plugin->version || !plugin->summary)
        return error_set(error, "its descriptor lacks a name, a version or a summary");
    const char *suffix = text_after(file, plugin->name);
    if (!plugin_name_is_valid(plugin->name) || !suffix || !text_equal(suffix, os_plugin_suffix))
        return error_set(error, "its name, \"%s\", is not that of its file", plugin->name);
    if (!loader_kind_name(plugin->kind))
        return error_set(error, "its kind, %u, is unknown", (unsigned)plugin->kind);
    if (!plugin->open || (is_sink && !plugin->record))
        return error_set(error, "it has no `%s` callback", plugin->open ? "record" : "open");
    if (!plugin->spawn != !plugin->release || !plugin->spawn != !plugin->signal ||
        (plugin->spawn && (is_sink || plugin->kind == WARDEN_KIND_STDIO)))
        return error_set(
            error, "`spawn`, `release` and `signal` go together, and not in a sink or a filter");
    return 0;
}

/* Whoever can write to the directory chooses where a link in it leads, so both ends count. */
static int check_trusted(const char *path, const char *real, struct error *error)
{
    cleanup_free char *parent = path_parent(path);
    cleanup_free char *directory =
        !parent || text_equal(path, real) ? steal(&parent) : os_real_path(parent);
    if (!directory)
        return error_errno(error, "cannot open the directory of %s", path);
    if (!text_ends(real, os_plugin_suffix))
        return error_set(error, "%s does not end in %s", real, os_plugin_suffix);
    if (os_check_trusted(real, error) < 0 ||
        (!path_below(directory, real) && os_check_trusted(directory, error) < 0))
        return error_wrap(error, "%s is not trusted", path);
    return 0;
}

int loader_load_file(struct plugin_library *library, const char *path, struct error *error)
{
    cleanup_free char *base = path_is_absolute(path) ? strdup(path) : os_current_directory();
    cleanup_free char *clean = base ? path_clean(base, path) : NULL;
    *library = (struct plugin_library){0};
    if (!clean || !(library->path = os_real_path(clean)))
        return error_errno(error, "cannot open %s", path);
    if (platform_start(error) < 0 || check_trusted(clean, library->path, error) < 0)
        return -1;
    if (platform_check_library(library->path, error) < 0 || open_library(library, error) < 0 ||
        read_descriptor(library, error) < 0 ||
        check_descriptor(&library->plugin, path_name(clean), error) < 0)
        return error_wrap(error, "cannot load %s", library->path);
    return 0;
}

int loader_load(struct plugin_library *library, const char *name, const struct list *directories,
                struct error *error)
{
    cleanup_buffer struct buffer searched = {0};
    for (const char *const *directory = list_strings(directories); *directory; directory++) {
        cleanup_free char *path = text_format("%s/%s%s", *directory, name, os_plugin_suffix);
        if (!path)
            return error_memory(error);
        if (!file_is_missing(path))
            return loader_load_file(library, path, error);
        buffer_printf(&searched, "%s%s", searched.length ? ", " : "", *directory);
    }
    return error_set(error, "not installed: there is no %s%s in %s", name, os_plugin_suffix,
                     buffer_string(&searched));
}

void loader_free(struct plugin_library *library)
{
    free_pointer(&library->path);
}
