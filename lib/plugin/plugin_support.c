#include "lib/plugin/plugin_support.h"

#include <strings.h>

#include "lib/base/hashmap.h"
#include "lib/base/text.h"
#include "lib/os/os.h"

int plugin_error(const struct warden_host *host, const struct warden_rule *rule, const char *format,
                 ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return host->error(host, rule, error.message);
}

void plugin_notice(const struct warden_host *host, const struct warden_rule *rule,
                   const char *format, ...)
{
    struct error notice;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(notice.message, sizeof notice.message, format, arguments);
    va_end(arguments);
    host->notice(host, rule, notice.message);
}

int plugin_emit(const struct warden_host *host, struct warden_event event)
{
    event.size = sizeof event;
    return host->emit(host, &event);
}

int plugin_describe_feature(const struct warden_host *host, const char *feature, const char *found,
                            const char *problem)
{
    return plugin_emit(host, (struct warden_event){.flags = problem ? 0 : WARDEN_EVENT_ALLOWED,
                                                   .type = "plugin",
                                                   .action = feature,
                                                   .resource = found,
                                                   .reason = problem ? problem : ""});
}

void plugin_claim_all(const struct warden_host *host, const char *key)
{
    const struct warden_rule *rule = NULL;
    for (size_t i = 0; (rule = host->rule(host, key, i)); i++)
        host->claim(host, rule);
}

const char *plugin_getenv(const struct warden_host *host, const char *name)
{
    size_t length = strlen(name);
    for (const char *const *entry = host->run->environment; *entry; entry++)
        if (text_match_until(name, *entry, '=', os_names_ignore_case) &&
            strcspn(*entry, "=") == length && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static const char *keep_text(struct list *owned, const char *text)
{
    return list_add_text(owned, text) < 0 ? NULL : owned->items[owned->count - 1];
}

int plugin_add_variable(const struct warden_host *host, struct list *owned, const char *name,
                        const char *value, uint32_t rank)
{
    struct warden_variable *variable = list_new(owned, sizeof *variable);
    if (!variable || !(variable->name = keep_text(owned, name)) ||
        (value && !(variable->value = keep_text(owned, value))))
        return host->error(host, NULL, "out of memory");
    variable->item = (struct warden_item){.size = sizeof *variable, .type = WARDEN_ITEM_VARIABLE};
    variable->rank = rank;
    return host->add(host, &variable->item);
}

int plugin_add_path(const struct warden_host *host, struct list *owned, const char *path,
                    uint32_t access, const char *reason)
{
    struct warden_path *rule = list_new(owned, sizeof *rule);
    if (!rule || !(rule->path = keep_text(owned, path)) ||
        !(rule->reason = keep_text(owned, reason)))
        return host->error(host, NULL, "out of memory");
    rule->item = (struct warden_item){.size = sizeof *rule, .type = WARDEN_ITEM_PATH};
    rule->access = access;
    return host->add(host, &rule->item);
}

const struct warden_variable *plugin_find_variable(const struct warden_host *host, const char *name)
{
    const struct warden_variable *winner = NULL;
    const struct warden_item *item = NULL;
    for (size_t i = 0; (item = host->take(host, WARDEN_ITEM_VARIABLE, i)); i++) {
        const struct warden_variable *variable = (const struct warden_variable *)item;
        bool is_same = (os_names_ignore_case ? strcasecmp : strcmp)(variable->name, name) == 0;
        if (is_same && (!winner || variable->rank > winner->rank))
            winner = variable;
    }
    return winner;
}

int plugin_describe_variable(const struct warden_host *host, const char *name, const char *reason)
{
    const struct warden_variable *winner = plugin_find_variable(host, name);
    if (winner && (winner->rank == WARDEN_RANK_INHERITED || winner->rank == WARDEN_RANK_POLICY))
        return WARDEN_OK;
    return plugin_emit(host, (struct warden_event){.flags = WARDEN_EVENT_ALLOWED,
                                                   .type = "env",
                                                   .action = "set",
                                                   .resource = name,
                                                   .reason = reason});
}

static int rank_variable(struct hashmap *winners, const struct warden_variable *variable)
{
    cleanup_free char *key = strdup(variable->name);
    for (char *letter = key; key && os_names_ignore_case && *letter; letter++)
        *letter = text_lower(*letter);
    const struct warden_variable **winner = key ? hashmap_add(winners, key, sizeof(void *)) : NULL;
    if (!winner)
        return -1;
    if (!*winner || variable->rank > (*winner)->rank)
        *winner = variable;
    return 0;
}

int plugin_take_environment(const struct warden_host *host, struct list *environment)
{
    cleanup_hashmap struct hashmap winners = {0};
    const struct warden_item *item = NULL;
    for (size_t i = 0; (item = host->take(host, WARDEN_ITEM_VARIABLE, i)); i++)
        if (rank_variable(&winners, (const struct warden_variable *)item) < 0)
            return host->error(host, NULL, "out of memory");
    for (size_t i = 0; i < hashmap_count(&winners); i++) {
        const struct warden_variable *const *winner = hashmap_value(&winners, i);
        if ((*winner)->value &&
            list_give(environment, text_format("%s=%s", (*winner)->name, (*winner)->value)) < 0)
            return host->error(host, NULL, "out of memory");
    }
    list_sort_text(environment);
    return WARDEN_OK;
}

char *plugin_substitute(const struct warden_host *host, const char *text)
{
    char *result = strdup(text);
    const struct warden_item *item = NULL;
    for (size_t i = 0; result && (item = host->take(host, WARDEN_ITEM_SUBSTITUTION, i)); i++) {
        const struct warden_substitution *substitution = (const struct warden_substitution *)item;
        cleanup_free char *before = result;
        result = text_replace(before, substitution->secret, substitution->placeholder);
    }
    return result;
}
