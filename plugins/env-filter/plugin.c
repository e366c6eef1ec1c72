/* env-filter: the command's environment starts empty, and gets only what the policy names. */
#include "lib/plugin/plugin_support.h"

#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/security/redact.h"
#include "plugins/env-filter/certificates.h"

struct env_filter {
    const struct warden_host *host;
    struct list owned;
};

static const struct warden_rule *find_rule(const struct warden_host *host, const char *key,
                                           const char *name)
{
    const struct warden_rule *rule = NULL;
    bool is_pattern = text_equal(key, "env.allow");
    for (size_t i = 0; (rule = host->rule(host, key, i)); i++)
        if (is_pattern ? text_match_until(rule->value, name, '=', os_names_ignore_case)
                       : text_after(rule->value, name) == strchr(rule->value, '='))
            return rule;
    return NULL;
}

static int expose_certificates(struct env_filter *filter, const char *name, const char *value)
{
    cleanup_list struct list paths = {0};
    struct error reason;
    if (certificates_find(filter->host, name, value, &paths) < 0)
        return plugin_error(filter->host, NULL, "out of memory");
    error_format(&reason, 0, "the certificates that %s names", name);
    for (const char *const *path = list_strings(&paths); *path; path++)
        if (plugin_add_path(filter->host, &filter->owned, *path, WARDEN_PATH_READ, reason.message) <
            0)
            return WARDEN_ERROR;
    return WARDEN_OK;
}

static int add_variable(struct env_filter *filter, const char *entry, uint32_t rank)
{
    const struct warden_host *host = filter->host;
    const char *value = strchr(entry, '=') + 1;
    cleanup_free char *name = text_slice(entry, (size_t)(value - 1 - entry));
    if (!name)
        return plugin_error(host, NULL, "out of memory");
    if (plugin_add_variable(host, &filter->owned, name, value, rank) < 0)
        return WARDEN_ERROR;
    return expose_certificates(filter, name, value);
}

/* Windows keeps each drive's directory in an entry with an empty name. */
static bool is_variable(const char *entry)
{
    return entry[0] != '=' && strchr(entry, '=');
}

static int filter_plan(void *state)
{
    struct env_filter *filter = state;
    const struct warden_host *host = filter->host;
    const struct warden_rule *rule = NULL;
    plugin_claim_all(host, "env.default");
    plugin_claim_all(host, "env.allow");
    plugin_claim_all(host, "env.set");
    for (size_t i = 0; (rule = host->rule(host, "env.set", i)); i++)
        if (add_variable(filter, rule->value, WARDEN_RANK_POLICY) < 0)
            return WARDEN_ERROR;
    for (const char *const *entry = host->run->environment; *entry; entry++)
        if (is_variable(*entry) && find_rule(host, "env.allow", *entry) &&
            add_variable(filter, *entry, WARDEN_RANK_INHERITED) < 0)
            return WARDEN_ERROR;
    return plugin_add_variable(host, &filter->owned, "HOME", host->run->home, WARDEN_RANK_DEFAULT);
}

/* Reports the verdict on a name. The value is looked at, and never shown. */
static int report(const struct warden_host *host, const char *name, const char *value)
{
    const struct warden_rule *set = find_rule(host, "env.set", name);
    const struct warden_rule *rule = set ? set : find_rule(host, "env.allow", name);
    struct warden_event event = {.type = "env", .resource = name};
    struct error reason;
    if (credential_in_name(name) || (value && credential_in_text(value)))
        event.flags |= WARDEN_EVENT_SECRET;
    const struct warden_variable *winner = plugin_find_variable(host, name);
    if (!set && winner && winner->rank == WARDEN_RANK_POLICY)
        return WARDEN_OK; /* another key of the policy sets it, and its plugin reports that */
    if (!set && winner && winner->rank > WARDEN_RANK_INHERITED) {
        event.flags |= WARDEN_EVENT_DETAIL;
        event.action = "withhold";
        event.reason = winner->value ? "Warden sets its own value, whatever env.allow says"
                                     : "Warden removes it, whatever env.allow says";
    } else if (rule) {
        error_format(&reason, 0, "%s: %s (%s)%s", rule->key, set ? name : rule->text, rule->origin,
                     set || value ? "" : "; the caller has not set it");
        event.flags |= WARDEN_EVENT_ALLOWED;
        event.action = set ? "set" : "pass";
        event.reason = reason.message;
    } else {
        event.flags |= WARDEN_EVENT_DETAIL;
        event.action = "withhold";
        event.reason = "not in env.allow";
        event.grant_key = "env.allow";
        event.grant_value = name;
    }
    return plugin_emit(host, event);
}

static int report_entry(const struct warden_host *host, const char *entry)
{
    cleanup_free char *name = text_slice(entry, strcspn(entry, "="));
    if (!name)
        return plugin_error(host, NULL, "out of memory");
    return report(host, name, strchr(entry, '=') + 1);
}

static int report_environment(const struct warden_host *host, bool withheld_too)
{
    for (const char *const *entry = host->run->environment; *entry; entry++)
        if (is_variable(*entry) && (withheld_too || find_rule(host, "env.allow", *entry)) &&
            report_entry(host, *entry) < 0)
            return WARDEN_ERROR;
    return WARDEN_OK;
}

static int filter_attach(void *state)
{
    const struct warden_host *host = ((struct env_filter *)state)->host;
    return report_environment(host, host->run->flags & WARDEN_RUN_TRACE);
}

static int describe(const struct warden_host *host)
{
    const struct warden_rule *rule = NULL;
    for (size_t i = 0; (rule = host->rule(host, "env.allow", i)); i++) {
        if (rule->value[strspn(rule->value, "*")] == '\0')
            plugin_notice(host, rule, "\"*\" passes on every variable, credentials included");
        if (!path_is_glob(rule->value) && !plugin_getenv(host, rule->value) &&
            report(host, rule->value, NULL) < 0)
            return WARDEN_ERROR;
    }
    for (size_t i = 0; (rule = host->rule(host, "env.set", i)); i++)
        if (report_entry(host, rule->value) < 0)
            return WARDEN_ERROR;
    if (report_environment(host, false) < 0)
        return WARDEN_ERROR;
    return plugin_describe_variable(host, "HOME", "set by Warden");
}

static int filter_answer(void *state, const struct warden_question *question)
{
    const struct warden_host *host = ((struct env_filter *)state)->host;
    if (question->topic == WARDEN_ASK_GRANTS)
        return describe(host);
    if (question->topic != WARDEN_ASK_ACCESS || !text_equal(question->type, "env"))
        return WARDEN_OK;
    return report(host, question->resource, plugin_getenv(host, question->resource));
}

static int filter_open(const struct warden_host *host, void **state)
{
    struct env_filter *filter = *state = calloc(1, sizeof *filter);
    if (!filter)
        return plugin_error(host, NULL, "out of memory");
    filter->host = host;
    return WARDEN_OK;
}

static void filter_close(void *state)
{
    list_free(&((struct env_filter *)state)->owned);
    free(state);
}

const struct warden_plugin *warden_plugin_v1(void)
{
    static const struct warden_plugin plugin = {
        PLUGIN_HEAD("env-filter", WARDEN_KIND_ENVIRONMENT),
        .summary = "passes on only the variables that the policy names",
        .open = filter_open,
        .close = filter_close,
        .plan = filter_plan,
        .attach = filter_attach,
        .answer = filter_answer,
    };
    return &plugin;
}
