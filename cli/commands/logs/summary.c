/* `warden logs --summary`: prints each group of denials with its fix. */
#include <inttypes.h>

#include "cli/audit_log/timestamp.h"
#include "cli/commands/logs/denial_groups.h"
#include "cli/commands/logs/granted_since.h"
#include "cli/commands/logs/logs.h"
#include "cli/common/grant_flags.h"
#include "cli/common/output.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"

static bool opens_home(const struct denial_group *group)
{
    return grant_opens_home(group->grant_key, group->grant_value);
}

/* The sandbox chooses what it asks for, and could ask for a "name" that is a whole range. */
static bool is_grantable(const struct denial_group *group)
{
    const char *key = group->grant_key;
    const char *value = group->grant_value;
    const char *wildcards = text_after(key, GRANT_REQUEST_PREFIX) ? "*" : "*?/";
    return !group->secret && *key && *value && !opens_home(group) &&
           (text_after(key, "filesystem.") || !strpbrk(value, wildcards));
}

/* Appends the command or flag that would allow the access, if there is one. */
static void suggest(struct buffer *out, const struct run_summary *run,
                    const struct denial_group *group)
{
    if (is_grantable(group))
        grant_suggest(out, run->policy && *run->policy ? run->policy : NULL, group->grant_key,
                      group->grant_value);
}

static void add_advice(struct buffer *out, const struct log_style *style,
                       const struct run_summary *run, const struct denial_group *group)
{
    cleanup_buffer struct buffer advice = {0};
    enum colour colour = COLOUR_BOLD;
    suggest(&advice, run, group);
    if (group->secret) {
        colour = COLOUR_YELLOW;
        buffer_text(&advice, "warning: this is a secret, so no grant is suggested. "
                             "Ask why the server wants it.");
    } else if (opens_home(group)) {
        colour = COLOUR_YELLOW;
        buffer_text(&advice, "warning: this would need write access to your whole home. Create the "
                             "file and grant it alone, or have the server keep it in a folder.");
    } else if (grant_is_way_out(group->grant_key, group->grant_value)) {
        buffer_text(out, "    ");
        show_coloured(out, style, COLOUR_YELLOW, "warning: " GRANT_WAY_OUT ". If you accept that:");
        buffer_char(out, '\n');
    } else if (text_after(group->grant_key, GRANT_REQUEST_PREFIX)) {
        grant_suggest_edit(&advice, group->grant_key, group->grant_value);
    } else if (advice.length == 0 && is_grantable(group)) {
        buffer_printf(&advice, "add %s to %s in the policy", group->grant_value, group->grant_key);
    }
    out->failed |= advice.failed;
    if (advice.length == 0)
        return;
    buffer_text(out, buffer_string(&advice)[0] == '-' ? "    add to `warden run`: " : "    ");
    show_coloured(out, style, colour, buffer_string(&advice));
    buffer_char(out, '\n');
}

static void add_group(struct buffer *out, const struct log_style *style,
                      const struct run_summary *run, const struct denial_group *group)
{
    buffer_text(out, "\n  ");
    show_coloured(out, style, COLOUR_RED, group->action);
    buffer_char(out, ' ');
    quote_terminal(out, group->resource);
    if (group->several)
        buffer_text(out, " and others");
    if (group->count > 1)
        buffer_printf(out, ", %" PRIu64 " times", group->count);
    if (*group->reason) {
        buffer_text(out, "  (");
        show_coloured(out, style, COLOUR_DIM, group->reason);
        buffer_char(out, ')');
    }
    buffer_char(out, '\n');
    add_advice(out, style, run, group);
}

static size_t count_denied(const struct run_summary *run)
{
    size_t count = 0;
    for (size_t i = 0; i < hashmap_count(&run->groups); i++)
        count += !((const struct denial_group *)hashmap_value(&run->groups, i))->is_granted;
    return count;
}

static void add_heading(struct buffer *out, const struct log_style *style,
                        const struct run_summary *run)
{
    size_t count = count_denied(run), granted = hashmap_count(&run->groups) - count;
    show_coloured(out, style, COLOUR_BOLD, run->server);
    if (run->runs > 1)
        buffer_printf(out, ", %zu runs up to ", run->runs);
    else
        buffer_text(out, ", run ");
    quote_terminal(out, run->id);
    buffer_text(out, ", ");
    timestamp_format(out, run->timestamp);
    buffer_text(out, ": ");
    if (run->has_failed) {
        show_coloured(out, style, COLOUR_RED, "failed");
        if (run->status)
            buffer_printf(out, " with status %" PRId64, run->status);
        buffer_text(out, "; ");
    }
    if (count == 0)
        buffer_text(out, "no denials");
    else
        buffer_printf(out, "%zu denial%s", count, count == 1 ? "" : "s");
    if (granted > 0)
        buffer_printf(out, ", besides %zu granted since", granted);
    buffer_char(out, '\n');
}

/* Returns the exit status, as do the functions that call it. */
static int print_if_full(struct buffer *out)
{
    return out->length >= OUTPUT_STEP ? print_buffer(out) : 0;
}

static int print_run(struct buffer *out, const struct log_style *style,
                     const struct run_summary *run)
{
    add_heading(out, style, run);
    for (size_t i = 0; i < hashmap_count(&run->groups); i++) {
        const struct denial_group *group = hashmap_value(&run->groups, i);
        if (!group->is_granted)
            add_group(out, style, run, group);
        if (print_if_full(out) != 0)
            return 1;
    }
    return print_if_full(out);
}

/* Appends the member and a comma, unless the text is absent or empty. */
static void add_member(struct buffer *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    buffer_printf(out, "\"%s\":", name);
    quote_json(out, text);
    buffer_char(out, ',');
}

static void add_group_as_json(struct buffer *out, const struct run_summary *run,
                              const struct denial_group *group)
{
    cleanup_buffer struct buffer fix = {0};
    suggest(&fix, run, group);
    out->failed |= fix.failed;
    buffer_char(out, '{');
    add_member(out, "type", group->type);
    add_member(out, "action", group->action);
    add_member(out, "resource", group->resource);
    add_member(out, "reason", group->reason);
    if (is_grantable(group)) {
        add_member(out, "grant_key", group->grant_key);
        add_member(out, "grant_value", group->grant_value);
    }
    buffer_printf(out, "\"count\":%" PRIu64 ",\"secret\":%s", group->count,
                  group->secret ? "true" : "false");
    if (grant_is_way_out(group->grant_key, group->grant_value))
        buffer_text(out, ",\"way_out\":true");
    if (fix.length > 0) {
        buffer_text(out, ",\"fix\":");
        quote_json(out, buffer_string(&fix));
    }
    buffer_char(out, '}');
}

static int print_run_as_json(struct buffer *out, const struct run_summary *run)
{
    buffer_text(out, "{\"v\":1,");
    add_member(out, "timestamp", run->timestamp);
    add_member(out, "server", run->server);
    add_member(out, "run", run->id);
    add_member(out, "policy", run->policy);
    buffer_printf(out, "\"failed\":%s,\"denials\":[", run->has_failed ? "true" : "false");
    for (size_t i = 0, shown = 0; i < hashmap_count(&run->groups); i++) {
        const struct denial_group *group = hashmap_value(&run->groups, i);
        if (group->is_granted)
            continue;
        buffer_text(out, shown++ ? "," : "");
        add_group_as_json(out, run, group);
        if (print_if_full(out) != 0)
            return 1;
    }
    buffer_text(out, "]}\n");
    return print_if_full(out);
}

struct shown_run {
    const struct run_summary *run;
    bool has_denials;
};

/* Failures come first, then the others with denials, and among equals the latest. */
static int compare_runs(const void *left, const void *right)
{
    const struct shown_run *first = *(void *const *)left, *second = *(void *const *)right;
    if (first->run->has_failed != second->run->has_failed)
        return second->run->has_failed - first->run->has_failed;
    if (first->has_denials != second->has_denials)
        return second->has_denials - first->has_denials;
    return first->run->order < second->run->order ? 1 : -1;
}

static int choose_runs(const struct summary *summary, struct list *chosen)
{
    for (size_t i = 0; i < hashmap_count(&summary->runs); i++) {
        const struct run_summary *run = hashmap_value(&summary->runs, i);
        mark_granted_since(run);
        bool has_denials = count_denied(run) > 0;
        if (run->runs == 0 || (summary->filter.has_since && !has_denials && !run->has_failed))
            continue;
        struct shown_run *shown = list_new(chosen, sizeof *shown);
        if (!shown)
            return -1;
        *shown = (struct shown_run){run, has_denials};
    }
    if (chosen->count > 1)
        qsort(chosen->items, chosen->count, sizeof *chosen->items, compare_runs);
    return 0;
}

static int print_runs(const struct list *chosen, const struct log_style *style)
{
    cleanup_buffer struct buffer out = {0};
    for (size_t i = 0; i < chosen->count; i++) {
        const struct shown_run *shown = chosen->items[i], *previous = chosen->items[i - (i > 0)];
        if (!style->json && i > 0 && (shown->has_denials || previous->has_denials))
            buffer_char(&out, '\n');
        if (style->json ? print_run_as_json(&out, shown->run) : print_run(&out, style, shown->run))
            return 1;
    }
    return print_buffer(&out);
}

int logs_summarise(const struct log_files *log, const struct log_query *query, struct error *error)
{
    cleanup_summary struct summary summary = {.filter = query->filter};
    cleanup_list struct list chosen = {0};
    if (summary_collect(&summary, log, error) < 0)
        return -1;
    if (choose_runs(&summary, &chosen) < 0)
        return error_memory(error);
    log_warn_of_newer(summary.newer);
    /* The newer records may be denials, or of the run that was asked for. */
    if (chosen.count > 0 || summary.newer > 0)
        return print_runs(&chosen, &query->style);
    if ((query->filter.run || query->filter.server) && !query->filter.has_since)
        return error_set(error, "no run in %s matches", query->path);
    cleanup_buffer struct buffer out = {0};
    buffer_text(&out, query->style.json ? "" : "no denials\n");
    return print_buffer(&out);
}
