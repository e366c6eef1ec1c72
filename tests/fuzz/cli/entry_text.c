/* Whatever an argument holds, the rules taken from it are single hosts, or an SRV name's domain. */
#include "cli/commands/wrap/change.h"

#include "lib/base/text.h"
#include "lib/net/hostname.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_srv_domain(const char *rule, const char *text)
{
    struct hostname host;
    struct error error;
    return strstr(text, "mongodb+srv://") && hostname_parse_rule(rule, &host, &error) == 0 &&
           host.kind == HOSTNAME_WILDCARD && text_match("*.*.*", host.name, false);
}

static void check_hosts(const struct server_entry *server, const char *text)
{
    cleanup_free char *expanded = server_expand(server, text, NULL);
    cleanup_list struct list hosts = {0};
    struct hostname host;
    struct error error;
    if (!expanded || hosts_in_text(expanded, &hosts) < 0)
        abort();
    for (size_t i = 0; i < hosts.count; i++)
        if (hostname_parse(hosts.items[i], &host, &error) < 0 &&
            !is_srv_domain(hosts.items[i], expanded))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct client_config user = {.kind = CLIENT_FILE_MAIN};
    static const struct client_config plugin = {.kind = CLIENT_FILE_PLUGIN,
                                                .project = (char *)"/plugin"};
    cleanup_free char *text = text_slice((const char *)data, size);
    if (!text)
        abort();
    check_hosts(&(struct server_entry){.config = &user, .is_one_list = true}, text);
    check_hosts(&(struct server_entry){.config = &plugin, .project = "/project"}, text);
    return 0;
}
