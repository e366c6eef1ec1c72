/* One server in several of the user's clients gets one policy, and so keeps one set of data. */
#include "cli/commands/wrap/config.h"

#include "lib/base/text.h"
#include "lib/os/file.h"

static bool same_or_absent(const char *left, const char *right)
{
    return left && right ? text_equal(left, right) : left == right;
}

static bool has_same_variables(const struct hashmap *own, const struct hashmap *other)
{
    for (size_t i = 0; i < hashmap_count(own); i++) {
        char **value = hashmap_find(other, hashmap_key(own, i));
        if (!value || !same_or_absent(*value, *(char **)hashmap_value(own, i)))
            return false;
    }
    return hashmap_count(own) == hashmap_count(other);
}

static bool is_same_server(const struct server_entry *own, const struct server_entry *other)
{
    const char *const *word = server_line(own);
    const char *const *theirs = server_line(other);
    if (!text_equal(own->name, other->name))
        return false;
    for (; *word && *theirs && text_equal(*word, *theirs); word++)
        theirs++;
    return !*word && !*theirs && same_or_absent(own->directory, other->directory) &&
           has_same_variables(&own->variables, &other->variables);
}

static bool can_share(const struct server_entry *server)
{
    return server->state != SERVER_SKIPPED && server->config->client->key && !server->project &&
           !server->config->project && (server->prefix_count == 0 || server_was_wrapped(server));
}

static bool has_policy(const struct server_entry *server)
{
    return !file_is_missing(server->policy_path);
}

/* The first that is the same server, which may be this one. */
static const struct server_entry *find_same(const struct list *configs,
                                            const struct server_entry *server, bool with_policy)
{
    for (size_t i = 0; i < configs->count; i++) {
        const struct list *servers = &((const struct client_config *)configs->items[i])->servers;
        for (size_t k = 0; k < servers->count; k++) {
            const struct server_entry *other = servers->items[k];
            if (can_share(other) && is_same_server(server, other) &&
                (!with_policy || has_policy(other)))
                return other;
        }
    }
    return NULL;
}

/* An entry that has a policy, or names one, keeps it: its private folders belong to that path. */
static int share(struct server_entry *server, const struct list *configs, const struct list *others)
{
    if (!can_share(server) || (server->prefix_count > 0 && server->state != SERVER_TRACED) ||
        has_policy(server))
        return 0;
    const struct server_entry *first = find_same(configs, server, true);
    first = first ? first : find_same(others, server, true);
    first = first ? first : find_same(configs, server, false);
    if (!first || first == server)
        return 0;
    char *path = strdup(first->policy_path);
    if (!path)
        return -1;
    free(server->policy_path);
    server->policy_path = path;
    server->shared_with = first->config->client->name;
    return 0;
}

int configs_share_policies(const struct list *configs, const struct list *others)
{
    for (size_t i = 0; i < configs->count; i++) {
        const struct list *servers = &((const struct client_config *)configs->items[i])->servers;
        for (size_t k = 0; k < servers->count; k++)
            if (share(servers->items[k], configs, others) < 0)
                return -1;
    }
    return 0;
}
