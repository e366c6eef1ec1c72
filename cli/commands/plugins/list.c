/* `warden plugins list`. Loading runs a plugin's code, so each is loaded in isolation. */
#include "cli/commands/plugins/isolate.h"
#include "cli/commands/plugins/plugins.h"
#include "cli/common/output.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

struct plugin_row {
    const char *name;
    const char *path;
    bool is_default;
    bool json;
    int name_width;
};

static bool is_chosen_by(const struct installation *install, const struct policy *defaults,
                         const char *name)
{
    for (size_t i = 0; i < defaults->plugins.count; i++) {
        const struct plugin_choice *choice = defaults->plugins.items[i];
        if (text_equal(choice->plugin->api.value, name) &&
            installation_defaults(install, choice->plugin->api.key) == defaults)
            return true;
    }
    return false;
}

static bool is_default(const struct installation *install, const char *name)
{
    return is_chosen_by(install, &install->vendor, name) ||
           is_chosen_by(install, &install->local, name);
}

/* With a `plugin`, or else with the `problem` that keeps it from loading. */
static void add_row(struct buffer *out, const struct plugin_row *listed,
                    const struct warden_plugin *plugin, const char *problem)
{
    if (!listed->json) {
        cleanup_buffer struct buffer version = {0};
        quote_terminal(&version, plugin ? plugin->version : "-");
        buffer_printf(out, "%-*s  %-11s  %-7s  %-7s  ", listed->name_width, listed->name,
                      plugin ? loader_kind_name(plugin->kind) : "BROKEN", buffer_string(&version),
                      listed->is_default ? "yes" : "no");
        quote_terminal(out, plugin ? plugin->summary : problem);
        buffer_char(out, '\n');
        out->failed |= version.failed;
        return;
    }
    buffer_printf(out, "{\"name\":\"%s\",\"default\":%s", listed->name,
                  listed->is_default ? "true" : "false");
    add_json_member(out, "path", listed->path);
    if (plugin) {
        buffer_printf(out, ",\"abi\":\"%u.%u\"", plugin->abi_major, plugin->abi_minor);
        add_json_member(out, "kind", loader_kind_name(plugin->kind));
        add_json_member(out, "version", plugin->version);
    }
    add_json_member(out, plugin ? "summary" : "error", plugin ? plugin->summary : problem);
    buffer_char(out, '}');
}

static void describe(int fd, const void *context)
{
    const struct plugin_row *listed = context;
    cleanup_buffer struct buffer row = {0};
    struct plugin_library library;
    struct error error;
    bool loaded = loader_load_file(&library, listed->path, &error) == 0;
    add_row(&row, listed, loaded ? &library.plugin : NULL, error.message);
    loader_free(&library);
    if (row.failed || file_write_all(fd, row.data, row.length) < 0)
        _exit(EXIT_FAILURE);
}

static int add_plugin(struct plugins_context *context, const struct plugin_row *listed,
                      struct error *error)
{
    struct isolation isolation = {describe, listed, context->seconds};
    int result = isolate(&isolation, error);
    if (result == 0 && isolation.output.length > 0) {
        buffer_text(&context->out, isolation.output.data);
    } else if (result >= 0) {
        cleanup_free char *problem = text_format("loading %s %s", listed->path,
                                                 result ? error->message : "ended the process");
        add_row(&context->out, listed, NULL, problem ? problem : "out of memory");
    }
    buffer_free(&isolation.output);
    return result < 0 ? -1 : 0;
}

/* As in a run, the first directory that has a name wins. */
static int find_plugins(const char *directory, struct hashmap *paths, struct error *error)
{
    cleanup_list struct list files = {0};
    if (os_list_directory(directory, &files) < 0)
        return errno == ENOENT ? 0 : error_errno(error, "cannot list %s", directory);
    list_sort_text(&files);
    for (size_t i = 0; i < files.count; i++) {
        char *name = files.items[i];
        if (!text_ends(name, os_plugin_suffix))
            continue;
        cleanup_free char *path = path_join(directory, name);
        name[strlen(name) - strlen(os_plugin_suffix)] = '\0';
        if (!plugin_name_is_valid(name) || hashmap_find(paths, name))
            continue;
        char *slot = path ? hashmap_add(paths, name, strlen(path) + 1) : NULL;
        if (!slot)
            return error_memory(error);
        memcpy(slot, path, strlen(path) + 1);
    }
    return 0;
}

int plugins_list(struct plugins_context *context, struct error *error)
{
    const struct list *directories = &context->install.plugin_directories;
    cleanup_hashmap struct hashmap paths = {0};
    for (size_t i = 0; i < directories->count; i++)
        if (find_plugins(directories->items[i], &paths, error) < 0)
            return -1;
    struct plugin_row listed = {.json = context->json, .name_width = (int)strlen("NAME")};
    for (size_t i = 0; i < hashmap_count(&paths); i++)
        if ((int)strlen(hashmap_key(&paths, i)) > listed.name_width)
            listed.name_width = (int)strlen(hashmap_key(&paths, i));
    if (context->json)
        buffer_text(&context->out, "{\"v\":1,\"plugins\":[");
    else
        buffer_printf(&context->out, "%-*s  KIND         VERSION  DEFAULT  SUMMARY\n",
                      listed.name_width, "NAME");
    for (size_t i = 0; i < hashmap_count(&paths); i++) {
        listed.name = hashmap_key(&paths, i);
        listed.path = hashmap_value(&paths, i);
        listed.is_default = is_default(&context->install, listed.name);
        buffer_text(&context->out, context->json && i ? "," : "");
        if (add_plugin(context, &listed, error) < 0)
            return -1;
    }
    buffer_text(&context->out, context->json ? "]}\n" : "");
    return 0;
}
