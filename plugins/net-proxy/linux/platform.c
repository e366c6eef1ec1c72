/* Linux: a private network namespace, whose only listeners are the proxy's. */
#include "plugins/net-proxy/platform.h"

#include "lib/base/text.h"
#include "lib/os/posix/wsl.h"
#include "plugins/net-proxy/intercepted_hosts.h"
#include "plugins/net-proxy/linux/browser/open_pages.h"
#include "plugins/net-proxy/linux/netns/open_listeners.h"
#include "plugins/net-proxy/linux/shared/helper_messages.h"
#include "plugins/net-proxy/rules/audit_events.h"

#define PROXY_URL "http://127.0.0.1:801"
#define NO_CAPTURE                                                                                \
    "without it, programs that ignore proxy variables reach only ports 80, 443 and those in the " \
    "policy; "
#define MODPROBE "sudo modprobe -a nf_tables nft_tproxy nft_log nfnetlink_log"
#define DIRECT_HOSTS "localhost,127.0.0.1,::1,0.0.0.0"

const char *const platform_variables[] = {"http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY", NULL};

static const struct {
    const char *path, *contents;
} files[] = {
    {"/etc/resolv.conf", "nameserver 127.0.0.1\n"},
    /* With ::1 as localhost too, a client could skip the sandbox's own listener for the host's. */
    {"/etc/hosts", "127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n"},
};

struct platform {
    struct warden_item private_network;
    struct warden_file files[COUNT(files)];
    struct helper_client client;
    struct port_forwarding listen; /* network.listen */
    struct open_pages pages;
    const struct socket_broker *broker; /* NULL where the spawner has namespaces */
    bool has_capture;
};

static int add_files(const struct warden_host *host, struct warden_file items[COUNT(files)])
{
    for (size_t i = 0; i < COUNT(files); i++) {
        items[i] = (struct warden_file){{sizeof items[i], .type = WARDEN_ITEM_FILE},
                                        files[i].path,
                                        files[i].contents,
                                        strlen(files[i].contents)};
        if (host->add(host, &items[i].item) < 0)
            return WARDEN_ERROR;
    }
    return WARDEN_OK;
}

static int set_variable(struct net_plugin *plugin, const char *name, const char *value)
{
    return plugin_add_variable(plugin->host, &plugin->owned, name, value, RANK_PROXY);
}

static const struct socket_broker *find_broker(const struct warden_host *host)
{
    return (const struct socket_broker *)host->take(host, ITEM_SOCKET_BROKER, 0);
}

int platform_plan(struct net_plugin *plugin)
{
    const struct warden_host *host = plugin->host;
    struct platform *platform = plugin->platform = calloc(1, sizeof *platform);
    if (!platform)
        return plugin_error(host, NULL, "out of memory");
    platform->client = (struct helper_client){&plugin->config, .on_open = open_pages_receive,
                                              .open_context = &platform->pages};
    platform->listen = (struct port_forwarding){&platform->client, .spare_fd = -1};
    platform->pages = (struct open_pages){&platform->client, .redirect = {platform->listen}};
    for (const char *const *name = platform_variables; *name; name++)
        if (set_variable(plugin, *name, text_lower(**name) == 'n' ? DIRECT_HOSTS : PROXY_URL) < 0)
            return WARDEN_ERROR;
    if (published_ports_check(&plugin->config) < 0 ||
        intercepted_hosts_check(&plugin->config) < 0 || add_files(host, platform->files) < 0 ||
        open_pages_plan(&platform->pages, &plugin->owned) < 0)
        return WARDEN_ERROR;
    plugin->has_intercepted_hosts = intercepted_hosts_exist(host);
    const struct socket_broker *broker = find_broker(host);
    if (broker &&
        (broker->item.size != sizeof *broker || !text_equal(broker->version, WARDEN_VERSION)))
        return plugin_error(
            host, NULL,
            "cannot work with this version of fs-landlock; install both plugins from one release");
    platform->pages.redirect.broker = platform->broker = broker;
    platform->private_network =
        (struct warden_item){sizeof(struct warden_item), .type = WARDEN_ITEM_PRIVATE_NETWORK};
    return host->add(host, &platform->private_network);
}

int platform_prepare(struct net_plugin *plugin)
{
    /* Without a namespace, the command itself listens on the host's loopback. */
    if ((!plugin->platform->broker &&
         published_ports_open(&plugin->config, &plugin->platform->listen.ports) < 0) ||
        open_pages_prepare(&plugin->platform->pages) < 0)
        return WARDEN_ERROR;
    return helper_client_start(&plugin->platform->client);
}

/* Not set with capture, since some clients send https:// URLs to such a proxy in the clear. */
static int set_https_proxy(struct net_plugin *plugin, const char *no_capture)
{
    if (plugin->config.rules.allow.rules.count)
        plugin_notice(plugin->host, NULL,
                      "this kernel cannot capture connections (%s); granted hosts are reachable "
                      "through the proxy variables, and on ports 80, 443 and those in the policy",
                      no_capture);
    if (set_variable(plugin, "https_proxy", PROXY_URL) < 0)
        return WARDEN_ERROR;
    return set_variable(plugin, "HTTPS_PROXY", PROXY_URL);
}

static int send_intercepted_host(void *client, const struct hostname *host,
                                 const struct intercept_item *item)
{
    cleanup_ipc struct ipc_message message = {.type = PROXY_INTERCEPT};
    ipc_put_bytes(&message, host, sizeof *host);
    if (item)
        ipc_put_handle(&message, item->channel);
    return helper_send(((struct helper_client *)client)->helper, &message);
}

static int attach_to_broker(struct net_plugin *plugin)
{
    struct platform *platform = plugin->platform;
    struct listeners listeners;
    listeners_init(&listeners);
    listeners.fds[LISTENER_BROKER] = (int)platform->broker->requests;
    listeners.fds[LISTENER_DNS] = (int)platform->broker->dns;
    if (platform->pages.rules.count)
        listeners.fds[LISTENER_OPEN] = (int)platform->broker->pages;
    if (intercepted_hosts_visit(plugin->host, send_intercepted_host, &platform->client) < 0 ||
        helper_client_serve(&platform->client, &listeners) < 0)
        return WARDEN_ERROR;
    audit_rules(&plugin->config, &plugin->config.rules.listen, "listen", WARDEN_EVENT_ALLOWED);
    platform->has_capture = true;
    return WARDEN_OK;
}

int platform_attach(struct net_plugin *plugin)
{
    if (plugin->platform->broker)
        return attach_to_broker(plugin);
    const struct warden_host *host = plugin->host;
    struct platform *platform = plugin->platform;
    struct error error;
    const struct warden_namespaces *namespaces = platform->listen.namespaces =
        (const struct warden_namespaces *)host->take(host, WARDEN_ITEM_NAMESPACES, 0);
    if (!namespaces)
        return plugin_error(host, NULL, "the spawner made no network namespace");
    __attribute__((cleanup(listeners_close))) struct listeners listeners;
    listeners_init(&listeners);
    if (listeners_open(&listeners, namespaces, &plugin->config.rules, &error) < 0 ||
        port_forwarding_start(&platform->listen, &error) < 0)
        return host->error(host, NULL, error.message);
    if (open_pages_attach(&platform->pages, namespaces, &listeners) < 0 ||
        intercepted_hosts_visit(plugin->host, send_intercepted_host, &platform->client) < 0 ||
        helper_client_serve(&platform->client, &listeners) < 0)
        return WARDEN_ERROR;
    audit_rules(&plugin->config, &plugin->config.rules.listen, "listen", WARDEN_EVENT_ALLOWED);
    platform->has_capture = listeners_have_capture(&listeners);
    return platform->has_capture ? WARDEN_OK : set_https_proxy(plugin, error.message);
}

bool platform_can_update(const struct net_plugin *plugin)
{
    (void)plugin;
    return true;
}

int platform_send_rule(struct net_plugin *plugin, const struct warden_rule *rule, bool revokes)
{
    if (!revokes && !plugin->platform->has_capture)
        plugin_notice(plugin->host, NULL,
                      "this kernel cannot capture connections, so until a restart %s is reachable "
                      "only through the proxy variables, or by name on ports 80 and 443",
                      rule->value);
    return helper_client_send_rule(&plugin->platform->client, rule, revokes);
}

int platform_commit_rules(struct net_plugin *plugin)
{
    return helper_client_commit(&plugin->platform->client);
}

void platform_detach(struct net_plugin *plugin)
{
    struct platform *platform = plugin->platform;
    if (!platform)
        return;
    port_forwarding_stop(&platform->listen);
    helper_stop(platform->client.helper);
    open_pages_detach(&platform->pages);
}

void platform_free(struct net_plugin *plugin)
{
    if (!plugin->platform)
        return;
    helper_free(plugin->platform->client.helper);
    list_free(&plugin->platform->pages.rules);
    free(plugin->platform);
}

int platform_list_grants(const struct net_plugin *plugin)
{
    return plugin->platform ? open_pages_describe(&plugin->platform->pages) : WARDEN_OK;
}

int platform_describe(struct net_plugin *plugin)
{
    static const struct warden_field optional = {"optional", .number = 1, WARDEN_FIELD_BOOLEAN};
    struct listeners listeners;
    struct error error;
    if (find_broker(plugin->host))
        return WARDEN_OK;
    listeners_init(&listeners);
    bool was_tried = listeners_open(&listeners, NULL, &plugin->config.rules, &error) == 0;
    bool works = was_tried && listeners_have_capture(&listeners);
    listeners_close(&listeners);
    const char *advice =
        !was_tried    ? "it needs user namespaces"
        : os_is_wsl() ? NO_CAPTURE
            "this WSL kernel lacks it, so run `wsl --update` in Windows, and then: " MODPROBE
                      : NO_CAPTURE "run: " MODPROBE;
    struct warden_event event = {
        .flags = works ? WARDEN_EVENT_ALLOWED : 0,
        .type = "plugin",
        .action = "capture",
        .resource = works ? "nftables with tproxy" : error.message,
        .reason = works ? "every TCP client reaches the granted hosts" : advice,
        .fields = &optional,
        .field_count = 1,
    };
    return plugin_emit(plugin->host, event);
}
