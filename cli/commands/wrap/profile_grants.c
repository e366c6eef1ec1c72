/* Copies a profile into a draft, with the server's settings filled in. */
#include "cli/commands/wrap/entry_draft.h"

#include "cli/profiles/settings.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/net/hostname.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

enum {
    SHORTEST_CREDENTIAL = 8
};

struct profile_copy {
    struct entry_draft *draft;
    const struct profile *profile;
    struct settings settings;
};

static const struct path_section {
    const char *key;
    bool writes;
    bool is_secret;
} path_sections[] = {
    {"read", false, false},
    {"write", true, false},
    {"secrets", false, true},
    {"secrets_write", true, true},
};

/* A setting cannot bring a wildcard or a range, nor every port of this machine. */
static int add_host(const char *pattern, const char *value, struct list *hosts)
{
    struct hostname host;
    struct error error;
    char rule[HOSTNAME_TEXT_SIZE];
    if (strstr(value, "://"))
        return hosts_in_text(value, hosts);
    const char *placeholder = strchr(pattern, '{');
    cleanup_free char *text = text_slice(value, strcspn(value, placeholder ? "/" : ""));
    if (!text)
        return -1;
    bool is_rule = !placeholder || text_after(pattern, "*.");
    if ((is_rule ? hostname_parse_rule : hostname_parse)(text, &host, &error) < 0 ||
        (placeholder && !host.port && hostname_is_localhost(&host)))
        return 0;
    hostname_format(&host, rule);
    return list_has_text(hosts, rule) ? 0 : list_add_text(hosts, rule);
}

static int expand_hosts(struct profile_copy *copy, const char *pattern, struct list *hosts)
{
    cleanup_list struct list values = {0};
    if (settings_expand(&copy->settings, pattern, &values) < 0)
        return -1;
    for (size_t i = 0; i < values.count; i++)
        if (add_host(pattern, values.items[i], hosts) < 0)
            return -1;
    return 0;
}

static int add_or_note(struct entry_draft *draft, const char *key, const char *value,
                       const char *comment)
{
    int added = draft_add_if_accepted(draft, key, value, comment);
    return added
               ? added
               : change_note(draft->change, "this installation cannot grant it %s: %s", key, value);
}

static int copy_hosts(struct profile_copy *copy, const char *name, const char *key)
{
    __typeof__(draft_add) *add = text_equal(key, ALLOW) ? draft_add : add_or_note;
    const struct hashmap *section = profile_section(copy->profile, name);
    for (size_t i = 0; i < hashmap_count(section); i++) {
        cleanup_list struct list hosts = {0};
        if (expand_hosts(copy, hashmap_key(section, i), &hosts) < 0)
            return -1;
        for (size_t k = 0; k < hosts.count; k++)
            if (add(copy->draft, key, hosts.items[k], profile_node(section, i)->text) < 0)
                return -1;
    }
    return 0;
}

static int grant_if_present(struct entry_draft *draft, struct path_grant grant)
{
    const struct home *home = &draft->options->home;
    struct os_status status = {.kind = OS_DIRECTORY};
    if (os_stat(grant.path, &status) < 0 && !(grant.writes && grant.is_folder && errno == ENOENT))
        return 0;
    cleanup_free char *real = os_real_path(grant.path);
    const char *target = real ? real : grant.path;
    if (!real && errno == ENOMEM)
        return -1;
    if (status.kind == OS_OTHER || path_is_root(target))
        return 0;
    grant.is_folder &= status.kind == OS_DIRECTORY;
    grant.writes &=
        grant.is_secret ? !path_contains_home(home, target) : draft_may_write(draft, target);
    return draft_grant_path(draft, grant);
}

/* For "FILE/..". Where the folder is too much to grant, the file alone is. */
static int grant_folder_of(struct entry_draft *draft, const char *file, struct path_grant grant)
{
    const struct home *home = &draft->options->home;
    struct os_status status;
    cleanup_free char *folder = path_parent(file);
    if (!folder)
        return -1;
    grant.is_folder = !path_contains_home(home, folder) && !path_is_system(folder) &&
                      (grant.is_secret || !path_is_sensitive(home, folder, true));
    grant.path = grant.is_folder ? folder : file;
    if (!grant.is_folder && grant.writes &&
        change_note(draft->change,
                    "%s cannot be %s, as its folder is not granted; give it a "
                    "folder of its own",
                    file, os_stat(file, &status) == 0 ? "replaced" : "created") < 0)
        return -1;
    return grant_if_present(draft, grant);
}

static int copy_path(struct entry_draft *draft, char *text, struct path_grant grant)
{
    const char *home = draft->options->home.given;
    const char *directory = draft->server->directory;
    bool means_folder = text_ends(text, "/..");
    if (!directory && !path_is_absolute(text) && *text != '~')
        return 0;
    if (means_folder)
        text[strlen(text) - strlen("/..")] = '\0';
    cleanup_free char *path = path_expand(directory ? directory : home, home, text);
    if (!path)
        return -1;
    grant.path = path;
    grant.is_folder = text_ends(text, "/");
    return means_folder ? grant_folder_of(draft, path, grant) : grant_if_present(draft, grant);
}

static int copy_paths(struct profile_copy *copy, const struct path_section *kind)
{
    const struct hashmap *section = profile_section(copy->profile, kind->key);
    for (size_t i = 0; i < hashmap_count(section); i++) {
        cleanup_list struct list paths = {0};
        const char *pattern = hashmap_key(section, i);
        struct path_grant grant = {.comment = profile_node(section, i)->text,
                                   .writes = kind->writes,
                                   .is_secret = kind->is_secret,
                                   .is_harmless =
                                       !kind->writes && *pattern == '~' && !strchr(pattern, '{')};
        if (settings_expand(&copy->settings, pattern, &paths) < 0)
            return -1;
        for (size_t k = 0; k < paths.count; k++)
            if (copy_path(copy->draft, paths.items[k], grant) < 0)
                return -1;
    }
    return 0;
}

/* On Linux the sandbox has a private copy of these folders. On Windows it has none. */
static bool needs_data_folder(const struct entry_draft *draft, const char *name, const char *text,
                              const char *path)
{
    static const char *const private_paths[] = {"~/.cache/*", "~/.config/*", "~/.local/share/*",
                                                "/tmp/*", NULL};
    return text_equal(os_name, "windows") && text_match_any(private_paths, text) &&
           !hashmap_find(&draft->values, name) && !draft_is_granted(draft, WRITE, path);
}

static int copy_variables(struct profile_copy *copy)
{
    const struct hashmap *section = profile_section(copy->profile, "env");
    for (size_t i = 0; i < hashmap_count(section); i++) {
        cleanup_list struct list values = {0};
        if (settings_expand(&copy->settings, profile_node(section, i)->text, &values) < 0)
            return -1;
        if (values.count == 0)
            continue;
        const char *rest = text_after(values.items[0], "~/");
        cleanup_free char *value =
            rest ? path_join(copy->settings.home, rest) : strdup(values.items[0]);
        if (value &&
            needs_data_folder(copy->draft, hashmap_key(section, i), values.items[0], value)) {
            free(value);
            value = draft_grant_data_file(copy->draft, path_name(values.items[0]));
        }
        if (!value ||
            draft_set_variable(copy->draft, hashmap_key(section, i), value, "from its profile") < 0)
            return -1;
    }
    return 0;
}

/* Leaves the list empty unless every host is known: elsewhere the placeholder would be sent. */
static int credential_hosts(struct profile_copy *copy, const struct yaml_tree_node *places,
                            struct list *hosts)
{
    const struct yaml_tree_node *own = profile_member(places, "hosts");
    const struct hashmap *all = profile_section(copy->profile, "hosts");
    size_t unknown = copy->settings.unknown.count + copy->settings.left_out;
    for (size_t i = 0; own ? profile_text(own, i) != NULL : i < hashmap_count(all); i++)
        if (expand_hosts(copy, own ? profile_text(own, i) : hashmap_key(all, i), hosts) < 0)
            return -1;
    if (copy->settings.unknown.count + copy->settings.left_out > unknown ||
        list_has_text(hosts, "*"))
        list_free(hosts);
    return 0;
}

static void add_places(struct buffer *line, const struct yaml_tree_node *places)
{
    for (size_t i = 0; i < places->children.count; i += 2) {
        const struct yaml_tree_node *key = places->children.items[i];
        const struct yaml_tree_node *value = places->children.items[i + 1];
        if (text_equal(key->text, "hosts") || text_equal(key->text, "argument"))
            continue;
        buffer_printf(line, ", %s: %s", key->text, value->kind == NODE_LIST ? "[" : "");
        for (size_t k = 0; profile_text(value, k); k++) {
            buffer_text(line, k ? ", " : "");
            const char *text = profile_text(value, k);
            (text_equal(text, "true") || text_equal(text, "false") ? buffer_text
                                                                   : quote_yaml)(line, text);
        }
        buffer_text(line, value->kind == NODE_LIST ? "]" : "");
    }
}

static const char *given_flag(const struct profile_copy *copy, const struct yaml_tree_node *places)
{
    const struct yaml_tree_node *flags = profile_member(places, "argument");
    for (size_t i = 0; profile_text(flags, i); i++)
        if (flag_value(list_strings(&copy->draft->server->words), profile_text(flags, i)))
            return profile_text(flags, i);
    return NULL;
}

/* A run is refused if a credential is missing or too short to be told from other text. */
static bool is_usable_secret(const char *value)
{
    const char *name = text_after(value, "${");
    const char *fallback = strstr(value, ":-");
    if (!name)
        return strlen(value) >= SHORTEST_CREDENTIAL || *value == '$';
    cleanup_free char *variable = fallback ? text_slice(name, (size_t)(fallback - name)) : NULL;
    return fallback ? variable && os_getenv(variable) : *name != '}';
}

static int copy_credential(struct profile_copy *copy, const char *name,
                           const struct yaml_tree_node *places)
{
    struct entry_draft *draft = copy->draft;
    cleanup_list struct list hosts = {0};
    cleanup_buffer struct buffer line = {0};
    const char *flag = given_flag(copy, places);
    if (!flag && !(hashmap_find(&draft->server->variables, name) && draft_value(draft, name)))
        return 0;
    if (!is_usable_secret(flag ? flag_value(list_strings(&draft->server->words), flag)
                               : draft_value(draft, name)))
        return change_note(draft->change, "%s stays an ordinary variable, as it is short or unset",
                           name);
    if (text_equal(os_name, "windows") &&
        hashmap_find(profile_section(copy->profile, "system_trust"), "true"))
        return change_note(
            draft->change,
            "the server sees the real %s, as it trusts only Windows' own certificates", name);
    if (credential_hosts(copy, places, &hosts) < 0)
        return -1;
    quote_yaml(&line, name);
    buffer_text(&line, ": {hosts: ");
    add_flow_list(&line, list_strings(&hosts));
    add_places(&line, places);
    if (flag) {
        buffer_text(&line, ", from: {argument: ");
        quote_yaml(&line, flag);
        buffer_char(&line, '}');
    }
    buffer_char(&line, '}');
    if (line.failed)
        return -1;
    int added = hosts.count == 0 ? 0
                                 : draft_add_if_accepted(draft, "credentials", line.data,
                                                         "the server gets a placeholder");
    if (added == 0)
        return change_note(draft->change, "the server sees the real %s, as %s", name,
                           hosts.count ? "this installation cannot keep it outside"
                                       : "its hosts are not known");
    return added < 0 ? -1 : list_add_text(&draft->credentials, name);
}

static int copy_credentials(struct profile_copy *copy)
{
    const struct hashmap *section = profile_section(copy->profile, "credentials");
    for (size_t i = 0; i < hashmap_count(section); i++)
        if (copy_credential(copy, hashmap_key(section, i), profile_node(section, i)) < 0)
            return -1;
    return 0;
}

static int copy_switch(struct profile_copy *copy, const char *name, const char *key,
                       const char *comment)
{
    const struct hashmap *section = profile_section(copy->profile, name);
    if (hashmap_count(section) == 0 || text_equal(hashmap_key(section, 0), "false"))
        return 0;
    if (text_equal(name, "project") && draft_is_untrusted(copy->draft) &&
        server_starts_outside(copy->draft->server))
        return change_note(copy->draft->change,
                           "%s is not granted, as the project starts it outside itself", key);
    return add_or_note(copy->draft, key, hashmap_key(section, 0), comment);
}

static int note_unknown_settings(struct profile_copy *copy)
{
    struct list *names = &copy->settings.unknown;
    list_sort_text(names);
    for (size_t i = 0; i < names->count; i++)
        if ((i == 0 || !text_equal(names->items[i - 1], names->items[i])) &&
            change_note(copy->draft->change,
                        "only the client knows its setting \"%s\"; grant that with `warden allow`",
                        (char *)names->items[i]) < 0)
            return -1;
    return 0;
}

static int copy_profile(struct profile_copy *copy)
{
    for (size_t i = 0; i < COUNT(path_sections); i++)
        if (copy_paths(copy, &path_sections[i]) < 0)
            return -1;
    if (copy_hosts(copy, "hosts", ALLOW) < 0 || copy_hosts(copy, "open", "network.open") < 0 ||
        draft_move_package_data(copy->draft) < 0 || copy_variables(copy) < 0 ||
        copy_credentials(copy) < 0 ||
        copy_switch(copy, "project", "filesystem.project", "it works on the open project") < 0 ||
        copy_switch(copy, "nested_sandbox", "process.nested_sandbox",
                    "it starts a sandbox of its own") < 0)
        return -1;
    return note_unknown_settings(copy) < 0
               ? -1
               : change_note_each(copy->draft->change, &copy->settings.notes);
}

int draft_add_profile(struct entry_draft *draft)
{
    const struct profile *profile = draft->change->profile;
    struct profile_copy copy = {draft,
                                profile,
                                {.profile = profile,
                                 .arguments = draft->server->launch.arguments,
                                 .variables = &draft->values,
                                 .home = draft->options->home.given,
                                 .directory = draft->server->directory,
                                 .may_read_files = draft_may_have_secrets(draft)}};
    int result = copy_profile(&copy);
    settings_free(&copy.settings);
    return result;
}
