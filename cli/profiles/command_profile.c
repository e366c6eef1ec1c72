#include "cli/profiles/command_profile.h"

#include "cli/profiles/registries.h"
#include "cli/profiles/settings.h"
#include "cli/profiles/shell_words.h"
#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

int command_profile_find(struct command_profile *found, const char *const *command,
                         const char *directory)
{
    cleanup_report struct report problems = {0};
    struct launch_context context = {directory, os_getenv("PATH")};
    found->directory = directory;
    if (shell_words_split(command, &found->words) < 0 ||
        launch_parse(&found->launch, list_strings(&found->words), context) < 0)
        return -1;
    if (found->launch.kind != LAUNCH_OTHER && profiles_load(&found->profiles, &problems) < 0)
        print_stderr("warning: a profile is not valid; see `warden profiles`");
    found->profile = profiles_find(&found->profiles, &found->launch);
    return 0;
}

const char *command_profile_switch(const struct command_profile *found, const char *key)
{
    if (!found->profile || (text_equal(key, "nested_sandbox") && !text_equal(os_name, "linux")))
        return NULL;
    const struct hashmap *section = profile_section(found->profile, key);
    return hashmap_count(section) == 0 || text_equal(hashmap_key(section, 0), "false")
               ? NULL
               : hashmap_key(section, 0);
}

static int index_environment(struct hashmap *variables)
{
    for (const char *const *entry = os_environment(); *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        cleanup_free char *name = text_slice(*entry, length);
        const char **value = name ? hashmap_add(variables, name, sizeof *value) : NULL;
        if (!value)
            return -1;
        *value = *entry + length + ((*entry)[length] != '\0');
    }
    return 0;
}

static void print_warnings(const struct list *notes)
{
    for (const char *const *note = list_strings(notes); *note; note++)
        print_stderr("warning: %s", *note);
}

int command_profile_read_paths(const struct command_profile *found, const char *home,
                               struct list *paths)
{
    cleanup_hashmap struct hashmap variables = {0};
    cleanup_list struct list texts = {0};
    if (!found->profile)
        return 0;
    struct settings settings = {found->profile, found->launch.arguments, &variables, home,
                                found->directory};
    const struct hashmap *section = profile_section(found->profile, "read");
    int result = index_environment(&variables);
    for (size_t i = 0; i < hashmap_count(section) && result == 0; i++)
        result = settings_expand(&settings, hashmap_key(section, i), &texts);
    for (size_t i = 0; i < texts.count && result == 0; i++)
        result = list_give(paths, path_expand(found->directory, home, texts.items[i]));
    print_warnings(&settings.notes);
    settings_free(&settings);
    return result;
}

int command_registry_variables(const struct command_profile *found, const char *home,
                               struct list *variables)
{
    cleanup_hashmap struct hashmap environment = {0};
    cleanup_registries struct list registries = {0};
    cleanup_list struct list notes = {0};
    struct registry_query query = {&found->launch, &environment, home, found->directory};
    if (index_environment(&environment) < 0 || registries_find(&query, &registries, &notes) < 0)
        return -1;
    print_warnings(&notes);
    for (size_t i = 0; i < registries.count; i++) {
        const struct registry *registry = registries.items[i];
        if (registry->variable && !registry->is_listed &&
            list_give(variables, text_format("%s=%s", registry->variable, registry->url)) < 0)
            return -1;
    }
    return 0;
}

void command_profile_free(struct command_profile *found)
{
    profiles_free(&found->profiles);
    list_free(&found->words);
    launch_free(&found->launch);
}
