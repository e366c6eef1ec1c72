#include "cli/commands/prune/gone_servers.h"

#include "cli/commands/prune/unmounted.h"
#include "cli/commands/wrap/change.h"
#include "core/control/control_client.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/plugin/server_state.h"

enum {
    MAX_ORIGIN_BYTES = 64 * 1024
};

struct gone_search {
    struct gone_servers *gone;
    struct list in_use; /* the real paths of policies */
    struct report *problems;
    bool is_in_pins; /* those of a server that has folders too are listed and counted with them */
};

static int keep_policy(struct gone_search *search, const char *path)
{
    if (path && path_is_absolute(path) &&
        list_give(&search->in_use, path_resolve_existing(path)) < 0)
        return report_add(search->problems, NULL, "cannot resolve %s: %s", path, strerror(errno));
    return 0;
}

/* An entry that is unwrapped for now keeps the folders of the policy that it would get. */
static int keep_entries(struct gone_search *search, struct list *configs)
{
    int result = search->problems->count > 0 ? -1 : 0;
    if (configs_share_policies(configs, &(struct list){0}) < 0)
        result = report_add(search->problems, NULL, "out of memory");
    for (size_t i = 0; i < configs->count; i++) {
        const struct list *servers = &((const struct client_config *)configs->items[i])->servers;
        for (size_t k = 0; k < servers->count && result == 0; k++) {
            const struct server_entry *server = servers->items[k];
            result = keep_policy(search, server->policy_path) |
                     keep_policy(search, server->project_grants.path) |
                     keep_policy(search, server_flag(server, "--policy"));
        }
    }
    configs_free(configs);
    return result;
}

static int keep_running(struct gone_search *search)
{
    cleanup_peers struct list peers = {0};
    struct error error;
    if (control_list(&peers, &error) < 0)
        return report_add(search->problems, NULL, "%s", error.message);
    for (size_t i = 0; i < peers.count; i++) {
        const struct control_peer *peer = peers.items[i];
        if (!peer->server)
            return report_add(search->problems, NULL, "a sandbox does not answer; see `warden ps`");
        if (keep_policy(search, peer->policy) < 0)
            return -1;
    }
    return 0;
}

/* A copy of a draft starts with the same line, but `wrap` does not know who uses it. */
static bool is_in_policy_directory(const char *policy)
{
    cleanup_free char *directory = os_config_directory();
    cleanup_free char *real = directory ? os_real_path(directory) : NULL;
    return real && path_below(real, policy);
}

static bool stays_for_its_drive(struct gone_search *search, const char *missing)
{
    bool stays = may_be_unmounted(missing);
    search->gone->unmounted += stays && !search->is_in_pins;
    return stays;
}

/* A draft names its config, which may be that of another project. 1 if no entry there has it. */
static int has_lost_its_entry(struct gone_search *search, const char *policy)
{
    cleanup_text_file struct text_file file = {0};
    struct list configs = {0};
    struct error error;
    if (!is_in_policy_directory(policy) ||
        text_file_read(&file, policy, YAML_TREE_MAX_BYTES, &error) < 0)
        return 0;
    char *source = (char *)text_after(file.text, POLICY_SOURCE_LINE);
    if (source)
        source[strcspn(source, "\r\n")] = '\0';
    /* A backslash stands for a character that the comment could not hold. */
    if (!source || !path_is_absolute(source) || strchr(source, '\\'))
        return 0;
    if (!file_is_missing(source))
        configs_add_file(&configs, source, search->problems);
    else if (stays_for_its_drive(search, source))
        return 0;
    return keep_entries(search, &configs) < 0 ? -1 : !list_has_text(&search->in_use, policy);
}

static bool is_listed(const struct gone_servers *gone, const char *policy)
{
    for (size_t i = 0; i < gone->servers.count; i++)
        if (text_equal(((const struct gone_server *)gone->servers.items[i])->policy, policy))
            return true;
    return false;
}

static int examine(struct gone_search *search, const char *directory)
{
    cleanup_buffer struct buffer origin = {0};
    struct error error;
    cleanup_free char *path = path_join(directory, SERVER_ORIGIN_FILE);
    if (!path || file_read(path, MAX_ORIGIN_BYTES, &origin, &error) < 0 ||
        !text_ends(buffer_string(&origin), "\n") || !path_is_absolute(origin.data)) {
        search->gone->unrecorded += !search->is_in_pins;
        return 0;
    }
    buffer_truncate(&origin, origin.length - 1);
    if (list_has_text(&search->in_use, origin.data) ||
        (search->is_in_pins && is_listed(search->gone, origin.data)))
        return 0;
    bool is_deleted = file_is_missing(origin.data);
    int is_gone = is_deleted ? !stays_for_its_drive(search, origin.data)
                             : has_lost_its_entry(search, origin.data);
    if (is_gone <= 0)
        return is_gone;
    struct gone_server *server = list_new(&search->gone->servers, sizeof *server);
    if (!server || !(server->directory = strdup(directory)) ||
        !(server->policy = strdup(origin.data)))
        return report_add(search->problems, NULL, "out of memory");
    server->why = is_deleted ? "is gone" : "has no entry in a client any more";
    return 0;
}

static int examine_store(struct gone_search *search, const char *state_directory, const char *name)
{
    cleanup_list struct list names = {0};
    cleanup_free char *store = path_join(state_directory, name);
    if (!store || (os_list_directory(store, &names) < 0 && errno != ENOENT))
        return report_add(search->problems, store, "cannot list it: %s", strerror(errno));
    list_sort_text(&names);
    for (size_t i = 0; i < names.count; i++) {
        cleanup_free char *directory = path_join(store, names.items[i]);
        if (!directory)
            return report_add(search->problems, NULL, "out of memory");
        if (examine(search, directory) < 0)
            return -1;
    }
    return 0;
}

static int examine_all(struct gone_search *search, const char *state_directory)
{
    struct list configs = {0};
    configs_find(&configs, NULL, search->problems);
    if (keep_entries(search, &configs) < 0 || keep_running(search) < 0 ||
        examine_store(search, state_directory, "servers") < 0)
        return -1;
    search->is_in_pins = true;
    return examine_store(search, state_directory, "pins");
}

int gone_servers_find(struct gone_servers *gone, const char *state_directory,
                      struct report *problems)
{
    struct gone_search search = {.gone = gone, .problems = problems};
    int result = examine_all(&search, state_directory);
    list_free(&search.in_use);
    return result;
}

void gone_servers_free(struct gone_servers *gone)
{
    for (size_t i = 0; i < gone->servers.count; i++) {
        struct gone_server *server = gone->servers.items[i];
        free(server->directory);
        free(server->policy);
    }
    list_free(&gone->servers);
}
