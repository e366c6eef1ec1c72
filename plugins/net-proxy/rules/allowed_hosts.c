#include "plugins/net-proxy/rules/allowed_hosts.h"

#include "lib/base/text.h"

/* What the index holds under "HOST" and under "HOST:PORT". */
struct index_entry {
    const struct host_rule *rule;   /* the first one that is written like the key */
    const struct host_rule *ported; /* under "HOST": those with a port */
};

static struct hostname canonical(const struct hostname *host)
{
    return hostname_is_localhost(host) ? hostname_from_address(&localhost_v4, host->port) : *host;
}

const char *host_display_name(const struct hostname *host, char text[HOSTNAME_TEXT_SIZE])
{
    if (hostname_is_localhost(host))
        return hostname_format(&(struct hostname){.name = "localhost", .port = host->port}, text);
    return hostname_format(host, text);
}

const char *host_rule_describe(const struct host_rule *rule, char text[REASON_SIZE])
{
    const struct warden_rule *source = rule->source;
    snprintf(text, REASON_SIZE, "%s: %s (%s)", source->key, source->value, source->origin);
    return text;
}

static int index_rule(struct host_rule_list *set, struct host_rule *rule)
{
    char key[HOSTNAME_TEXT_SIZE];
    struct hostname host = rule->host;
    struct index_entry *entry =
        hashmap_add(&set->index, hostname_format(&host, key), sizeof *entry);
    if (!entry)
        return -1;
    if (entry->rule)
        return 0;
    entry->rule = rule;
    if (host.kind == HOSTNAME_ADDRESS || host.kind == HOSTNAME_RANGE)
        set->has_prefix[host.prefix] = true;
    if (!host.port)
        return 0;
    host.port = 0;
    entry = hashmap_add(&set->index, hostname_format(&host, key), sizeof *entry);
    if (!entry)
        return -1;
    rule->next = entry->ported;
    entry->ported = rule;
    return 0;
}

static struct host_rule *restore_or_create(struct host_rules *rules, struct host_rule_list *set,
                                           const struct warden_rule *source)
{
    for (size_t i = 0; i < rules->revoked.count; i++) {
        struct host_rule *rule = rules->revoked.items[i];
        if (rule->source == source)
            return list_push(&set->rules, rule) < 0 ? NULL : list_remove(&rules->revoked, i);
    }
    return list_new(&set->rules, sizeof(struct host_rule));
}

int host_rules_add(struct host_rules *rules, const struct warden_rule *source, struct error *error)
{
    struct hostname host = {.name = "localhost"};
    struct host_rule_list *set = &rules->listen;
    if (text_equal(source->key, "network.listen")) {
        if (hostname_parse_port(source->value, &host.port, error) < 0)
            return -1;
    } else {
        set = text_equal(source->key, "network.allow") ? &rules->allow : &rules->deny;
        if (hostname_parse_rule(source->value, &host, error) < 0)
            return -1;
    }
    struct host_rule *rule = restore_or_create(rules, set, source);
    if (!rule)
        return error_memory(error);
    *rule = (struct host_rule){.source = source, .host = canonical(&host)};
    return index_rule(set, rule) < 0 ? error_memory(error) : 0;
}

int host_rules_revoke(struct host_rules *rules, const char *value, struct error *error)
{
    struct host_rule_list *set = &rules->allow;
    hashmap_free(&set->index);
    for (size_t i = 0; i < set->rules.count;) {
        struct host_rule *rule = set->rules.items[i];
        bool is_revoked = text_equal(rule->source->value, value);
        rule->next = NULL;
        if ((is_revoked ? list_push(&rules->revoked, rule) : index_rule(set, rule)) < 0)
            return error_memory(error);
        if (is_revoked)
            list_remove(&set->rules, i);
        else
            i++;
    }
    return 0;
}

const struct warden_rule *host_rules_find_revoked(const struct host_rules *rules,
                                                  const struct warden_rule *wanted)
{
    for (size_t i = 0; i < rules->revoked.count; i++) {
        const struct host_rule *rule = rules->revoked.items[i];
        if (text_equal(rule->source->key, wanted->key) &&
            text_equal(rule->source->value, wanted->value) &&
            text_equal(rule->source->origin, wanted->origin))
            return rule->source;
    }
    return NULL;
}

void host_rules_free(struct host_rules *rules)
{
    struct host_rule_list *sets[] = {&rules->allow, &rules->deny, &rules->listen};
    for (size_t i = 0; i < COUNT(sets); i++) {
        list_free(&sets[i]->rules);
        hashmap_free(&sets[i]->index);
    }
    list_free(&rules->revoked);
}

/* A search for the most specific rule that covers a host. */
struct rule_search {
    const struct host_rule_list *set;
    /* Set where `set` is the allow list, which is read more narrowly than the others. */
    const struct host_rule_list *denials;
    struct hostname target;
};

static const struct index_entry *entry_for(const struct host_rule_list *set,
                                           const struct hostname *pattern)
{
    char key[HOSTNAME_TEXT_SIZE];
    return hashmap_count(&set->index) ? hashmap_find(&set->index, hostname_format(pattern, key))
                                      : NULL;
}

typedef const struct host_rule *matcher(const struct rule_search *search, struct hostname pattern);

static const struct host_rule *match_port(const struct rule_search *search, struct hostname pattern)
{
    pattern.port = 0;
    const struct index_entry *entry = entry_for(search->set, &pattern);
    if (entry && !entry->rule && search->target.port) {
        pattern.port = search->target.port;
        entry = entry_for(search->set, &pattern);
    }
    return entry ? entry->rule : NULL;
}

static const struct host_rule *find_name(const struct rule_search *search, matcher *match)
{
    const struct host_rule *rule = match(search, search->target);
    struct hostname pattern = {.kind = HOSTNAME_WILDCARD};
    for (const char *dot = search->target.name; !rule && (dot = strchr(dot + 1, '.'));) {
        memcpy(pattern.name, dot + 1, strlen(dot));
        rule = match(search, pattern);
    }
    return rule ? rule : match(search, (struct hostname){.kind = HOSTNAME_ANY});
}

/* A range as wide as 0.0.0.0/0 is not meant to open this machine, or a metadata service. */
static bool range_grants(const struct hostname *range, enum address_class kind)
{
    unsigned length = range->prefix - (address_is_v4(&range->address) ? ADDRESS_V4_PREFIX : 0);
    return kind == ADDRESS_PUBLIC || kind == ADDRESS_PRIVATE ||
           (length >= 8 && address_classify(&range->address) == kind);
}

static const struct host_rule *find_address(const struct rule_search *search, matcher *match)
{
    const struct address *address = &search->target.address;
    enum address_class kind = address_classify(address);
    int shortest = address_is_v4(address) ? ADDRESS_V4_PREFIX : 0;
    for (int prefix = ADDRESS_BITS; prefix >= shortest; prefix--) {
        if (!search->set->has_prefix[prefix])
            continue;
        struct hostname range = {.kind = prefix == ADDRESS_BITS ? HOSTNAME_ADDRESS : HOSTNAME_RANGE,
                                 .prefix = (uint8_t)prefix,
                                 .address = address_mask(address, (unsigned)prefix)};
        const struct host_rule *rule = match(search, range);
        if (rule && (!search->denials || range_grants(&range, kind)))
            return rule;
    }
    return kind == ADDRESS_PUBLIC ? match(search, (struct hostname){.kind = HOSTNAME_ANY}) : NULL;
}

static const struct host_rule *find(const struct rule_search *search, matcher *match)
{
    return search->target.kind == HOSTNAME_DOMAIN ? find_name(search, match)
                                                  : find_address(search, match);
}

static const struct host_rule *find_denial(const struct host_rule_list *denials,
                                           const struct hostname *target)
{
    struct rule_search search = {.set = denials, .target = *target};
    const struct host_rule *rule = find(&search, match_port);
    if (rule || target->kind == HOSTNAME_DOMAIN)
        return rule;
    search.target.address = address_unwrap(&target->address);
    return find(&search, match_port);
}

/* For a target without a port: any rule will do whose port is not denied again. */
static const struct host_rule *match_any_port(const struct rule_search *search,
                                              struct hostname pattern)
{
    const struct index_entry *entry = entry_for(search->set, &pattern);
    if (!entry || entry->rule)
        return entry ? entry->rule : NULL;
    struct hostname target = search->target;
    for (const struct host_rule *rule = entry->ported; rule; rule = rule->next) {
        target.port = rule->host.port;
        if (!find_denial(search->denials, &target))
            return rule;
    }
    return NULL;
}

const struct host_rule *host_rules_find_listen(const struct host_rules *rules, uint16_t port)
{
    struct hostname host = canonical(&(struct hostname){.name = "localhost", .port = port});
    const struct index_entry *entry = entry_for(&rules->listen, &host);
    return entry ? entry->rule : NULL;
}

/* curl and browsers resolve app.localhost themselves, so its connection arrives as localhost's. */
static const struct host_rule *find_below_localhost(const struct host_rules *rules, uint16_t port)
{
    for (size_t i = 0; port && i < rules->allow.rules.count; i++) {
        const struct host_rule *rule = rules->allow.rules.items[i];
        struct hostname name = rule->host;
        name.port = port;
        if (hostname_is_below_localhost(&rule->host) &&
            (!rule->host.port || rule->host.port == port) &&
            (name.kind != HOSTNAME_DOMAIN || !find_denial(&rules->deny, &name)))
            return rule;
    }
    return NULL;
}

static bool decide(struct host_decision *decision, bool allowed, const struct host_rule *rule)
{
    decision->allowed = allowed;
    decision->rule = rule;
    decision->grant[0] = '\0';
    if (rule)
        host_rule_describe(rule, decision->reason);
    return allowed;
}

bool host_rules_check(const struct host_rules *rules, const struct hostname *target,
                      struct host_decision *decision)
{
    struct rule_search search = {&rules->allow, &rules->deny, canonical(target)};
    const struct host_rule *rule = find_denial(&rules->deny, &search.target);
    if (rule)
        return decide(decision, false, rule);
    /* On the host, a published port leads back into the sandbox. */
    if (hostname_is_localhost(target) && (rule = host_rules_find_listen(rules, target->port)))
        return decide(decision, false, rule);
    rule = find(&search, target->port ? match_port : match_any_port);
    if (!rule && hostname_is_localhost(target))
        rule = find_below_localhost(rules, target->port);
    if (decide(decision, rule != NULL, rule))
        return true;
    snprintf(decision->reason, REASON_SIZE, "not in network.allow");
    host_display_name(target, decision->grant);
    return false;
}

bool host_rules_check_resolved(const struct host_rules *rules, const struct host_rule *granted_by,
                               const struct hostname *resolved, struct host_decision *decision)
{
    if (host_rules_check(rules, resolved, decision))
        return true;
    enum address_class kind = address_classify(&resolved->address);
    bool is_exact = granted_by->host.kind == HOSTNAME_DOMAIN;
    if (!decision->rule && (kind == ADDRESS_PUBLIC || (kind == ADDRESS_PRIVATE && is_exact)))
        return decide(decision, true, granted_by);

    char address[ADDRESS_TEXT_SIZE], cause[REASON_SIZE];
    address_format(&resolved->address, address);
    memcpy(cause, decision->reason, sizeof cause);
    snprintf(decision->reason, REASON_SIZE, "resolves to the %s address %s: %.500s",
             address_class_name(kind), address, cause);
    return false;
}
