/* Works out a server's new line and policy. Nothing is written here. */
#include "cli/commands/wrap/change.h"

#include "cli/profiles/drafted_program.h"
#include "core/policy/yaml_tree.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/os/path.h"

int change_note(struct change *change, const char *format, ...)
{
    cleanup_buffer struct buffer note = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&note, format, arguments);
    va_end(arguments);
    struct buffer line = {.failed = note.failed};
    buffer_text(&line, "note: ");
    quote_terminal(&line, buffer_string(&note));
    return list_give(&change->notes, buffer_finish(&line));
}

int change_note_each(struct change *change, const struct list *notes)
{
    for (const char *const *note = list_strings(notes); *note; note++)
        if (change_note(change, "%s", *note) < 0)
            return -1;
    return 0;
}

struct policy_text change_source(const struct change *change, const struct wrap_options *options)
{
    return (struct policy_text){change->server->policy_path, options->policy_directory,
                                change->policy};
}

void change_set_policy(struct change *change, char *text)
{
    free(change->policy);
    change->policy = text;
}

bool change_writes_policy(const struct change *change)
{
    return change->policy &&
           !(change->stored.text && text_equal(change->policy, change->stored.text));
}

void change_free(struct change *change)
{
    list_free(&change->prefix);
    list_free(&change->flags);
    list_free(&change->notes);
    list_free(&change->entries);
    free_pointer(&change->data_source);
    free_pointer(&change->data_target);
    free_pointer(&change->policy);
    text_file_free(&change->stored);
}

static int no_memory(struct report *report)
{
    return report_add(report, NULL, "out of memory");
}

static int add_words(struct change *change, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list_add_text(&change->prefix, words[i]) < 0)
            return -1;
    return 0;
}

static int plan_trace(struct change *change, const struct wrap_options *options)
{
    const struct server_entry *server = change->server;
    const char *start[] = {options->executable, "trace", "--name", server->id};
    if (add_words(change, start, COUNT(start)) < 0)
        return -1;
    for (size_t i = 0; i < hashmap_count(&server->variables); i++) {
        const char *flag[] = {"--env", hashmap_key(&server->variables, i)};
        if (variable_can_pass(flag[1]) && add_words(change, flag, COUNT(flag)) < 0)
            return -1;
    }
    return list_add_text(&change->prefix, "--");
}

/* Keeps the user's flags, and points the entry at this program. */
static int plan_move(struct change *change, const struct wrap_options *options)
{
    const struct server_entry *server = change->server;
    if (list_add_text(&change->prefix, options->executable) < 0)
        return -1;
    return add_words(change, list_strings(&server->words) + 1, server->prefix_count - 1);
}

/* An existing policy is the user's, and is kept in place of the draft. */
static int choose_policy(struct change *change, const struct wrap_options *options,
                         struct report *report)
{
    struct error error;
    bool traced = change->server->state == SERVER_TRACED;
    if (text_file_read(&change->stored, change->server->policy_path, YAML_TREE_MAX_BYTES, &error) <
            0 &&
        error.code != ENOENT)
        return report_add(report, NULL, "%s", error.message);
    if (default_policy_draft(change, options) < 0)
        return no_memory(report);
    change->unknown_hosts &= !traced && !change->stored.text;
    if (change->stored.text) {
        list_free(&change->notes);
        free_pointer(&change->data_source);
        change_set_policy(change, strdup(change->stored.text));
    }
    cleanup_free char *notice = NULL;
    if (!change->policy ||
        drafted_program_check(change->policy, list_strings(&change->server->expanded_words),
                              &notice) < 0 ||
        (notice && change_note(change, "%s", notice) < 0))
        return no_memory(report);
    return traced ? policy_from_traces(change, options, report) : 1;
}

/* A project chooses its command, and with it a script and a runtime that no grant shows. */
static int note_runtime(struct change *change, const struct wrap_options *options,
                        const struct policy *policy)
{
    const struct server_entry *server = change->server;
    const char *project = server->config->project;
    cleanup_list struct list paths = {0};
    if (project && runtime_paths(server, options, server_line(server), &paths) < 0)
        return -1;
    for (const char *const *path = list_strings(&paths); *path; path++)
        if (!path_below(project, *path) && !rule_covering(policy, "filesystem.read", *path) &&
            change_note(change, "its command makes %s readable, with no grant", *path) < 0)
            return -1;
    return 0;
}

static int plan_run(struct change *change, const struct wrap_options *options,
                    struct report *report)
{
    const struct server_entry *server = change->server;
    const char *start[] = {options->executable, "run", "--policy", server->policy_path};
    const char *variable = server_variable_affecting_warden(server);
    cleanup_dry_run struct dry_run dry_run = {0};
    int chosen = choose_policy(change, options, report);
    if (chosen <= 0)
        return chosen;
    if (policy_text_plan(change_source(change, options), &dry_run) < 0) {
        report_append(report, &dry_run.report);
        return report_add(report, server->name, "left as it is, since its policy would not run");
    }
    change->may_grant_hosts = rule_set_get(&dry_run.policy.rules, "network.allow", 0) ||
                              rule_set_get(&dry_run.policy.rules, "mcp", 0);
    if (add_words(change, start, COUNT(start)) < 0 ||
        add_words(change, list_strings(&change->flags), change->flags.count) < 0 ||
        list_add_text(&change->prefix, "--") < 0 ||
        note_runtime(change, options, &dry_run.policy) < 0 ||
        (variable && change_note(change, "%s also acts on Warden itself", variable) < 0))
        return no_memory(report);
    return 1;
}

static bool has_prefix(const struct change *change)
{
    const struct server_entry *server = change->server;
    for (size_t i = 0; i < server->prefix_count; i++)
        if (i >= change->prefix.count ||
            !text_equal(server->words.items[i], change->prefix.items[i]))
            return false;
    return server->prefix_count == change->prefix.count;
}

/* Tracing a server that has a policy takes its protection away, so it must be asked for by name. */
static const char *why_not_trace(const struct server_entry *server,
                                 const struct wrap_options *options)
{
    const char *policy = server_flag(server, "--policy");
    if (server->state == SERVER_UNPROTECTED || server->state == SERVER_TRACED)
        return NULL;
    if (!policy || !text_equal(policy, server->policy_path))
        return "its policy is not one of `wrap`; take Warden out of its line, to trace it";
    return options->named ? NULL : "stays protected; name it with --server, to trace it";
}

/* The entry stays as its project wrote it, unless it names another program as Warden. */
static int plan_approval(struct change *change, const struct wrap_options *options)
{
    const struct project_grants *grants = &change->server->project_grants;
    if (grants->needs_review && options->assumes_yes)
        return change_note(change, "not approved, as %s: review it, without --yes",
                           grants->needs_review);
    change->approves = true;
    return grants->names_other_warden && plan_move(change, options) < 0 ? -1 : 1;
}

int change_plan(struct change *change, const struct wrap_options *options, struct report *report)
{
    const struct server_entry *server = change->server;
    if (server->state == SERVER_SKIPPED || (server->state == SERVER_PROTECTED && !options->trace))
        return 0;
    const char *reason = options->trace ? why_not_trace(server, options) : NULL;
    if (reason)
        return change_note(change, "%s", reason) < 0 ? no_memory(report) : 0;
    if (server->state == SERVER_UNAPPROVED) {
        int result = plan_approval(change, options);
        return result < 0 ? no_memory(report) : result;
    }
    if (!options->trace && server->state != SERVER_MOVED)
        return plan_run(change, options, report);
    if ((options->trace ? plan_trace : plan_move)(change, options) < 0)
        return no_memory(report);
    return !has_prefix(change);
}
