/* Prints servers and changes. Every name here comes from a file that anyone may have written. */
#include "cli/commands/wrap/change.h"

#include "cli/common/output.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/security/redact.h"

enum {
    WIDEST_NAME = 24
};

static const char *const state_names[] = {
    [SERVER_UNPROTECTED] = "not protected",
    [SERVER_MOVED] = "not protected",
    [SERVER_TRACED] = "tracing",
    [SERVER_UNAPPROVED] = "not approved",
    [SERVER_PROTECTED] = "protected",
    [SERVER_SKIPPED] = "skipped",
};

void show_path(struct buffer *out, const struct wrap_options *options, const char *path)
{
    cleanup_free char *shorter = home_abbreviate(&options->home, NULL, path);
    quote_terminal(out, shorter ? shorter : path);
}

static void show_scope(struct buffer *out, const struct wrap_options *options,
                       const struct server_entry *server)
{
    if (!server->project || server->config->project)
        return;
    buffer_text(out, " (in ");
    show_path(out, options, server->project);
    buffer_char(out, ')');
}

static void show_server(struct buffer *out, const struct wrap_options *options,
                        const struct server_entry *server, size_t width)
{
    const char *policy = server->state == SERVER_PROTECTED ? server_flag(server, "--policy") : NULL;
    size_t used = count_characters(server->name);
    buffer_text(out, "  ");
    quote_terminal(out, server->name);
    buffer_printf(out, "%*s  %s", (int)(used < width ? width - used : 0), "",
                  state_names[server->state]);
    buffer_text(out, policy ? " by " : "");
    if (policy)
        show_path(out, options, policy);
    buffer_text(out, !server->remark ? "" : policy ? "\n    note: " : ": ");
    if (server->remark)
        quote_terminal(out, server->remark);
    show_scope(out, options, server);
    buffer_char(out, '\n');
}

void show_server_json(struct buffer *out, const struct server_entry *server)
{
    const char *chosen = server->project_grants.path;
    buffer_text(out, "{\"v\":1");
    add_json_member(out, "server", server->name);
    add_json_member(out, "client",
                    server->config->client->key ? server->config->client->name : NULL);
    add_json_member(out, "config", server->config->file.path);
    add_json_member(out, "project", server->project);
    add_json_member(out, "state", state_names[server->state]);
    add_json_member(out, "policy", chosen ? chosen : server_flag(server, "--policy"));
    add_json_member(out, "note", server->remark);
    buffer_printf(out, ",\"local\":%s}\n", server_is_local(server) ? "true" : "false");
}

void show_config(struct buffer *out, const struct wrap_options *options,
                 const struct client_config *config, const char *only)
{
    size_t width = 0;
    for (size_t i = 0; i < config->servers.count; i++) {
        const struct server_entry *server = config->servers.items[i];
        if ((!only || text_equal(only, server->name)) && count_characters(server->name) >= width)
            width = count_characters(server->name) + 1;
    }
    if (width == 0)
        return;
    show_path(out, options, config->file.path);
    if (config->client->key)
        buffer_printf(out, " (%s%s)", config->client->name,
                      config->kind == CLIENT_FILE_PLUGIN ? ", plugin"
                      : config->project                  ? ", project"
                                                         : "");
    buffer_char(out, '\n');
    for (size_t i = 0; i < config->servers.count; i++) {
        const struct server_entry *server = config->servers.items[i];
        if (!only || text_equal(only, server->name))
            show_server(out, options, server, width > WIDEST_NAME ? WIDEST_NAME : width - 1);
    }
}

static void show_words(struct buffer *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_char(out, ' ');
        quote_shell(out, words[i]);
    }
}

/*
 * No masking knows every secret, so the arguments, which do not change, are left out. Only a
 * project's are shown, since the user may never have seen them.
 */
static void show_line(struct buffer *out, char sign, const char *const *prefix, size_t count,
                      const struct list *line, bool whole)
{
    buffer_printf(out, "  %c", sign);
    show_words(out, prefix, count);
    show_words(out, list_strings(line), whole || line->count == 0 ? line->count : 1);
    buffer_text(out, whole || line->count < 2 ? "\n" : " ...\n");
}

static void show_grant(struct buffer *out, const char *kind, const char *value, const char *end)
{
    buffer_printf(out, "    %-6s ", kind);
    quote_terminal(out, value);
    buffer_text(out, end);
}

static void show_values(struct buffer *out, const struct policy_rule *rule)
{
    if (rule->api.name)
        buffer_printf(out, " %s:", rule->api.name);
    if (*rule->api.value)
        buffer_printf(out, " %s", rule->api.value);
    for (size_t i = 0; i < rule->children.count; i++)
        show_values(out, rule->children.items[i]);
}

/* Whatever has no word of its own is shown by its key, so that nothing is approved unseen. */
static void show_rule(struct buffer *out, const struct policy_rule *rule)
{
    static const char *const words[][2] = {
        {"network.listen", "listen"}, {"filesystem.deny", "deny"}, {"env.set", "set"}};
    const struct grant_kind *kind = grant_kind_of_key(rule->api.key);
    const char *word = kind ? kind->flag : rule->api.key;
    cleanup_buffer struct buffer values = {0};
    for (size_t i = 0; i < COUNT(words); i++)
        word = text_equal(words[i][0], word) ? words[i][1] : word;
    const char *text = rule->is_included ? rule->api.value : rule->api.text;
    if (rule->children.count == 0)
        show_grant(out, word, credential_in_text(text) ? "***" : text, "\n");
    for (size_t i = 0; i < rule->children.count; i++) {
        buffer_truncate(&values, 0);
        show_values(&values, rule->children.items[i]);
        show_grant(out, word, buffer_string(&values) + (values.length > 0), "\n");
    }
    out->failed |= values.failed;
}

static void show_rules(struct buffer *out, const struct rule_set *rules)
{
    for (size_t i = 0; i < rules->all.count; i++) {
        const struct policy_rule *rule = rules->all.items[i];
        /* The filter grants nothing. */
        if (!rule->parent && !text_equal(rule->api.key, "mcp"))
            show_rule(out, rule);
    }
}

static void show_grants(struct buffer *out, const struct wrap_options *options,
                        const struct change *change)
{
    cleanup_policy struct policy policy = {0};
    cleanup_report struct report report = {0};
    cleanup_buffer struct buffer lines = {0};
    out->failed |= policy_text_parse(change_source(change, options), &policy, &report) < 0;
    show_rules(&lines, &policy.rules);
    const char *const *flags = list_strings(&change->flags);
    for (size_t i = 0; i < change->flags.count; i += 2)
        show_grant(&lines, flags[i] + strlen("--"), flags[i + 1],
                   "  (by the flag: whichever project is open)\n");
    buffer_text(out, "  ");
    show_path(out, options, change->server->policy_path);
    buffer_printf(out, " (%s",
                  !change->stored.text           ? "new"
                  : change_writes_policy(change) ? "extended"
                                                 : "kept as it is");
    if (change->server->shared_with)
        buffer_printf(out, ", shared with %s", change->server->shared_with);
    if (change->profile && !change->stored.text) {
        buffer_text(out, ", from the profile ");
        quote_terminal(out, change->profile->name);
    }
    buffer_printf(out, ") grants%s\n%s", lines.length ? ":" : " nothing", buffer_string(&lines));
    out->failed |= lines.failed;
}

static int index_lines(const struct list *lines, struct hashmap *set)
{
    for (const char *const *line = list_strings(lines); *line; line++)
        if (!hashmap_add(set, *line, 0))
            return -1;
    return 0;
}

/* After an earlier approval, a sign marks each line that has come or gone since. */
static void show_project_grants(struct buffer *out, const struct wrap_options *options,
                                const struct project_grants *grants)
{
    cleanup_hashmap struct hashmap before = {0};
    cleanup_hashmap struct hashmap now = {0};
    out->failed |= index_lines(&grants->approved, &before) < 0;
    out->failed |= index_lines(&grants->lines, &now) < 0;
    buffer_text(out, "  ");
    show_path(out, options, grants->path ? grants->path : "its line");
    buffer_printf(out, " (the project's, kept as it is) %s\n",
                  grants->lines.count ? "says:" : "grants nothing");
    for (const char *const *line = list_strings(&grants->lines); *line; line++)
        buffer_printf(out, "  %c %s\n",
                      grants->approved.count && !hashmap_find(&before, *line) ? '+' : ' ', *line);
    for (const char *const *line = list_strings(&grants->approved); *line; line++)
        if (!hashmap_find(&now, *line))
            add_safe_line(out, "  - %s", *line);
}

void show_change(struct buffer *out, const struct wrap_options *options,
                 const struct change *change)
{
    const struct server_entry *server = change->server;
    cleanup_list struct list line = {0};
    buffer_char(out, '\n');
    quote_terminal(out, server->name);
    buffer_text(out, ", in ");
    show_path(out, options, server->config->file.path);
    show_scope(out, options, server);
    buffer_text(out, ":\n");
    out->failed |= redact_command(server_line(server), &line) < 0;
    if (server->state == SERVER_UNAPPROVED && change->prefix.count == 0) {
        show_line(out, ' ', list_strings(&server->words), server->prefix_count, &line, true);
    } else if (change->active) {
        show_line(out, '-', list_strings(&server->words), server->prefix_count, &line,
                  server->config->project);
        show_line(out, '+', list_strings(&change->prefix), change->prefix.count, &line, false);
    }
    if (server->state == SERVER_UNAPPROVED && !options->trace)
        show_project_grants(out, options, &server->project_grants);
    if (change->active && change->policy)
        show_grants(out, options, change);
    for (size_t i = 0; i < change->notes.count; i++)
        buffer_printf(out, "  %s\n", (char *)change->notes.items[i]);
}

void show_trace_advice(struct buffer *out, const struct list *changes)
{
    const struct server_entry *first = NULL;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = changes->items[i];
        if (!change->active || !change->unknown_hosts)
            continue;
        buffer_text(out, first ? ", " : "\nThese name no host: ");
        quote_terminal(out, change->server->name);
        first = first ? first : change->server;
    }
    if (!first)
        return;
    const struct client_config *config = first->config;
    buffer_text(out, "\nIf one needs the network, trace where it connects, as in:\n"
                     "  warden wrap --trace ");
    buffer_text(out, config->client->key ? "--client " : "--config ");
    quote_shell(out, config->client->key ? config->client->name : config->file.path);
    buffer_text(out, first->name[0] == '-' ? " --server=" : " --server ");
    quote_shell(out, first->name);
    buffer_char(out, '\n');
}
