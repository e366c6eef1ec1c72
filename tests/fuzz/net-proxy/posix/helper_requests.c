/*
 * Whatever warden-proxy asks for, the supervisor looks up only granted names, opens only a few
 * pages of granted hosts, and publishes no privileged port. Resolver and browser are stand-ins.
 */
#include "plugins/net-proxy/linux/helper_client.h"

#include <netdb.h>
#include <resolv.h>

#include "lib/base/text.h"
#include "plugins/net-proxy/linux/browser/open_pages.h"
#include "plugins/net-proxy/linux/shared/helper_messages.h"
#include "plugins/net-proxy/sockets/host_lookup.h"
#include "tests/fuzz/message_input.h"

static const struct warden_rule network_rules[] = {
    {.key = "network.allow", .value = "*.allowed.test", .origin = "fuzz"},
    {.key = "network.deny", .value = "denied.allowed.test", .origin = "fuzz"},
    {.key = "network.deny", .value = "denied.pages.test", .origin = "fuzz"},
    {.key = "network.listen", .value = "8080", .origin = "fuzz"},
};
static const struct warden_rule page_rule = {
    .key = "network.open", .value = "*.pages.test", .origin = "fuzz"};

static struct helper_options started;
static warden_handle channel[2] = {-1, -1};
static size_t pages_opened;

/* These four stand in for lib/helper, which would start a process. */

struct helper *helper_start(const struct warden_host *host, const struct helper_options *options)
{
    (void)host;
    started = *options;
    return (struct helper *)&started;
}

int helper_wait_ready(struct helper *helper)
{
    (void)helper;
    return WARDEN_OK;
}

warden_handle helper_channel(const struct helper *helper)
{
    (void)helper;
    return channel[0];
}

int helper_send(struct helper *helper, const struct ipc_message *message)
{
    return ipc_send(helper_channel(helper), message, 0);
}

static void require_granted(const char *name, const char *domain)
{
    cleanup_free char *lower = strdup(name);
    for (char *letter = lower; letter && *letter; letter++)
        *letter = text_lower(*letter);
    if (!lower || !*lower)
        abort();
    if (text_ends(lower, "."))
        lower[strlen(lower) - 1] = '\0';
    const char *label_end = text_after(lower, "denied");
    if (!text_ends(lower, domain) || (label_end && text_equal(label_end, domain)) ||
        lower[strspn(lower, "abcdefghijklmnopqrstuvwxyz0123456789-_.")])
        abort();
}

int res_query(const char *name, int class, int type, unsigned char *reply, int size)
{
    (void)class;
    require_granted(name, ".allowed.test");
    if (type != ns_t_srv && type != ns_t_txt)
        abort();
    memset(reply, 0, (size_t)size);
    return NS_HFIXEDSZ;
}

void __wrap_host_lookup_start(const char *name, lookup_callback *done, void *context);
int __wrap_browser_launcher_open(const struct browser_launcher *launcher, const char *url,
                                 struct error *error);

void __wrap_host_lookup_start(const char *name, lookup_callback *done, void *context)
{
    struct lookup_result result;
    require_granted(name, ".allowed.test");
    lookup_result_fail(&result, name, "no address");
    done(context, &result);
}

int __wrap_browser_launcher_open(const struct browser_launcher *launcher, const char *url,
                                 struct error *error)
{
    (void)launcher, (void)error;
    const char *authority = text_after(url, "https://");
    cleanup_free char *host = authority ? text_slice(authority, strcspn(authority, ":/")) : NULL;
    if (!host || strpbrk(url, "\"'$`\\ \t\r\n") || ++pages_opened > PAGES_PER_PERIOD ||
        memchr(authority, '@', strcspn(authority, "/")))
        abort();
    require_granted(host, ".pages.test");
    return 0;
}

static int publish(const struct socket_broker *broker, uint16_t port)
{
    (void)broker;
    if (port > 0 && port < IPPORT_RESERVED)
        abort();
    return 0;
}

static struct warden_watch *timer(const struct warden_host *host, uint32_t milliseconds,
                                  void (*callback)(void *context), void *context)
{
    (void)host, (void)milliseconds, (void)callback;
    return context;
}

static void cancel(const struct warden_host *host, struct warden_watch *watch)
{
    (void)host, (void)watch;
}

static int emit(const struct warden_host *host, struct warden_event event)
{
    (void)host;
    if (!text_equal(event.action, "open") || strchr(event.resource, '/') ||
        (event.grant_key &&
         (!text_equal(event.grant_key, "network.open") || strpbrk(event.grant_value, "*/"))))
        abort();
    return WARDEN_OK;
}

/* Each request that is taken gets an answer, which may come from a thread. */
static void receive_all(struct message_input input)
{
    cleanup_ipc struct ipc_message message = {0};
    while (message_input_next(&input, &message) && started.receive(started.context, &message) == 0)
        if (ipc_receive(channel[1], &message, 0, IPC_FOREVER) < 0)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct warden_host host = {.timer = timer, .cancel = cancel};
    static const struct socket_broker broker = {.publish = publish};
    static struct network_config config = {.emit = emit, .host = &host};
    struct error error;
    for (size_t i = 0; channel[0] < 0 && i < COUNT(network_rules); i++)
        if (host_rules_add(&config.rules, &network_rules[i], &error) < 0)
            abort();
    struct helper_client client = {.config = &config, .on_open = open_pages_receive};
    struct open_pages pages = {
        .client = &client,
        .redirect = {.forwarding = {.client = &client, .spare_fd = -1}, .broker = &broker}};
    struct host_rule *rule = list_new(&pages.rules, sizeof *rule);
    client.open_context = &pages;
    if ((channel[0] < 0 && ipc_open_pair(channel) < 0) || helper_client_start(&client) < 0 ||
        !rule || hostname_parse_rule(page_rule.value, &rule->host, &error) < 0)
        abort();
    rule->source = &page_rule;
    pages_opened = 0;
    receive_all((struct message_input){data, size});
    redirect_port_close(&pages.redirect);
    list_free(&pages.rules);
    return 0;
}
