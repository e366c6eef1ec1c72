/* Whatever an argument holds, the hosts taken from it are single hosts, and never patterns. */
#include "cli/commands/wrap/change.h"

#include "lib/base/text.h"
#include "lib/net/hostname.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_hosts(const struct server_entry *server, const char *text)
{
    cleanup_free char *expanded = server_expand(server, text, NULL);
    cleanup_list struct list hosts = {0};
    struct hostname host;
    struct error error;
    if (!expanded || hosts_in_text(expanded, &hosts) < 0)
        abort();
    for (size_t i = 0; i < hosts.count; i++)
        if (hostname_parse(hosts.items[i], &host, &error) < 0)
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
