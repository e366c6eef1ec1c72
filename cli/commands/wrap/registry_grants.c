/* The package manager's settings are hidden from the sandbox, so the policy repeats them. */
#include "cli/commands/wrap/entry_draft.h"

#include "cli/profiles/registries.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

/* The command reads the token at each start, so that a new sign-in takes effect. */
static void add_token_source(struct buffer *line, const struct registry *registry)
{
    cleanup_buffer struct buffer script = {0};
    if (registry->token_variable) {
        buffer_text(line, "env: ");
        quote_yaml(line, registry->token_variable);
        return;
    }
    buffer_text(&script, "s|^ *");
    for (const char *c = registry->token_key; *c; c++)
        buffer_printf(&script, *c == '.' ? "[%c]" : "%c", *c);
    buffer_text(&script, " *= *\"*([^\"[:space:]]*).*|\\1|p");
    buffer_text(line, "command: ");
    /* The entry may set PATH. */
    const char *sed = os_stat("/bin/sed", &(struct os_status){0}) == 0 ? "/bin/sed" : "sed";
    add_flow_list(line,
                  (const char *[]){sed, "-nE", buffer_string(&script), registry->token_file, NULL});
    line->failed |= script.failed;
}

/* It becomes part of a sed script, which can run commands. */
static bool is_plain_key(const char *key)
{
    return !key[strspn(key,
                       "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/:_-.@%")];
}

/* A malformed URL may name one host for the key and another for the grant. */
static bool is_key_of(const char *key, const char *host)
{
    key += strlen("//");
    cleanup_free char *named = text_slice(key, strcspn(key, ":/"));
    cleanup_free char *granted = text_slice(host, strcspn(host, ":"));
    return named && granted && text_match(named, granted, true);
}

/* A user's own entry also reads the .npmrc of its project, which can name any variable. */
static bool may_pass_token(const struct entry_draft *draft, const struct registry *registry)
{
    const char *directory = draft->server->directory;
    bool is_projects = directory && !path_contains_home(&draft->options->home, directory) &&
                       path_below(directory, registry->token_file);
    return draft_may_have_secrets(draft) && !(is_projects && draft->options->assumes_yes);
}

/* Returns 1 if the token was added, and 0 if it cannot be. */
static int add_token(struct entry_draft *draft, const struct registry *registry, const char *host,
                     bool is_servers_host)
{
    cleanup_buffer struct buffer line = {0};
    cleanup_buffer struct buffer requests = {0};
    cleanup_free char *name = text_format("NPM_REGISTRY_TOKEN_%zu", draft->credentials.count + 1);
    cleanup_free char *setting = text_format("npm_config_%s", registry->token_key);
    cleanup_free char *value = name ? text_format("${%s}", name) : NULL;
    if (!setting || !value)
        return -1;
    if (!may_pass_token(draft, registry) || !is_plain_key(registry->token_key) ||
        !is_key_of(registry->token_key, host))
        return 0;
    buffer_printf(&line, "%s: {hosts: ", name);
    add_flow_list(&line, (const char *[]){host, NULL});
    buffer_text(&line, is_servers_host ? ", exclusive: false, from: {" : ", from: {");
    add_token_source(&line, registry);
    buffer_text(&line, "}}");
    quote_yaml(&requests, host);
    buffer_text(&requests, ": [\"GET /**\"]");
    if (line.failed || requests.failed)
        return -1;
    int added = draft_add_if_accepted(draft, "credentials", line.data, "your registry's token");
    if (added <= 0)
        return added;
    if (list_add_text(&draft->credentials, name) < 0 ||
        draft_set_variable(draft, setting, value, "npm sends the placeholder") < 0 ||
        draft_set_variable(draft, "npm_config_audit", "false", "an audit is no download") < 0 ||
        (!is_servers_host && draft_add_if_accepted(draft, "network.requests", requests.data,
                                                   "the token can download, not publish") < 0))
        return -1;
    return 1;
}

static int add_host(struct entry_draft *draft, const struct registry *registry)
{
    cleanup_list struct list hosts = {0};
    if (hosts_in_text(registry->url, &hosts) < 0)
        return -1;
    if (hosts.count == 0)
        return 0;
    const char *host = hosts.items[0];
    bool is_shared = draft_entry_find(&draft->change->entries, ALLOW, host);
    if (draft_add(draft, ALLOW, host, "it is downloaded from here") < 0)
        return -1;
    int added = registry->token_key ? add_token(draft, registry, host, is_shared) : 0;
    if (added != 0 || !(registry->token_key || registry->had_password))
        return added;
    return change_note(draft->change,
                       "your sign-in for %s is not passed on; if the download needs it, add it "
                       "under `credentials`",
                       host);
}

static int set_variable(struct entry_draft *draft, const struct list *registries, size_t first)
{
    const struct registry *registry = registries->items[first];
    cleanup_buffer struct buffer urls = {0};
    buffer_text(&urls, registry->url);
    for (size_t i = first + 1; registry->is_listed && i < registries->count; i++) {
        const struct registry *other = registries->items[i];
        if (other->variable && text_equal(other->variable, registry->variable))
            buffer_printf(&urls, " %s", other->url);
    }
    return urls.failed ? -1
                       : draft_set_variable(draft, registry->variable, urls.data,
                                            "from your package manager's settings");
}

int draft_add_registries(struct entry_draft *draft)
{
    const struct server_entry *server = draft->server;
    struct registry_query query = {&server->launch, &draft->values, draft->options->home.given,
                                   server->directory};
    cleanup_registries struct list registries = {0};
    cleanup_list struct list notes = {0};
    if (registries_find(&query, &registries, &notes) < 0 ||
        change_note_each(draft->change, &notes) < 0)
        return -1;
    for (size_t i = 0; i < registries.count; i++) {
        const struct registry *registry = registries.items[i];
        if (add_host(draft, registry) < 0 ||
            (registry->variable && set_variable(draft, &registries, i) < 0))
            return -1;
    }
    return 0;
}
