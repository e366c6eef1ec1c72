/* warden-proxy: the confined process that parses and relays the sandbox's traffic. */
#include <sodium.h>
#include <sys/resource.h>

#include "lib/helper/helper_main.h"
#include "plugins/net-proxy/linux/helper/dispatch.h"
#include "plugins/net-proxy/linux/helper/splice.h"
#include "plugins/net-proxy/linux/shared/helper_messages.h"
#include "plugins/net-proxy/relay/connection.h"
#include "plugins/net-proxy/relay/handover.h"
#include "plugins/net-proxy/relay/proxy_loop.h"

/* For the listeners, the pipes and the event loop. */
#define RESERVED_FDS 128

extern const struct sock_fprog warden_proxy_filter;

struct proxy_process {
    struct network_config config;
    struct list owned; /* what `config` points to */
    struct listeners listeners;
    struct pipe_pool pipes;
    struct handover handover;
    struct proxy proxy;
    struct dispatcher *dispatcher;
};

/* Returns NULL for NULL. */
static char *copy_text(const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        helper_fail("out of memory");
    return copy;
}

static void *keep(struct proxy_process *process, void *allocation)
{
    if (list_give(&process->owned, allocation) < 0)
        helper_fail("out of memory");
    return allocation;
}

static const struct warden_rule *keep_rule(struct proxy_process *process,
                                           const struct warden_rule *received)
{
    struct warden_rule *rule = keep(process, calloc(1, sizeof *rule));
    rule->value = keep(process, strdup(received->value));
    rule->key = keep(process, strdup(received->key));
    rule->origin = keep(process, strdup(received->origin));
    return rule;
}

static void on_rule(struct proxy_process *process, struct ipc_message *message)
{
    struct error error;
    struct host_rules *rules = &process->config.rules;
    struct warden_rule received = {.value = ipc_get_text(message)};
    received.key = ipc_get_text(message);
    received.origin = ipc_get_text(message);
    const struct warden_rule *revoked = host_rules_find_revoked(rules, &received);
    if (host_rules_add(rules, revoked ? revoked : keep_rule(process, &received), &error) < 0)
        helper_fail("%s", error.message);
}

static void on_revoke(struct proxy_process *process, struct ipc_message *message)
{
    struct error error;
    if (host_rules_revoke(&process->config.rules, ipc_get_text(message), &error) < 0)
        helper_fail("%s", error.message);
}

static void on_commit(struct proxy_process *process, struct ipc_message *message)
{
    (void)message;
    dispatcher_close_revoked(process->dispatcher);
    if (ipc_send(HELPER_CHANNEL, &(struct ipc_message){.type = PROXY_COMMIT}, IPC_FOREVER) < 0)
        helper_fail("cannot confirm the new rules: %s", strerror(errno));
}

static void on_upstream(struct proxy_process *process, struct ipc_message *message)
{
    struct upstream_proxies *upstream = &process->config.upstream;
    struct upstream_proxy *proxies[] = {&upstream->http, &upstream->https};
    for (size_t i = 0; i < COUNT(proxies); i++) {
        ipc_get_exact(message, &proxies[i]->host, sizeof proxies[i]->host);
        proxies[i]->headers = copy_text(ipc_get_optional_text(message));
    }
    const char *no_proxy = ipc_get_optional_text(message);
    upstream->no_proxy = no_proxy ? keep(process, strdup(no_proxy)) : NULL;
}

static void on_listener(struct proxy_process *process, struct ipc_message *message)
{
    size_t index = (size_t)ipc_get_number(message, LISTENER_LIMIT - 1);
    process->listeners.fds[index] = (int)ipc_take_handle(message);
}

static void on_intercept(struct proxy_process *process, struct ipc_message *message)
{
    struct hostname host;
    ipc_get_exact(message, &host, sizeof host);
    if (process->handover.hosts.count == 0)
        process->handover.channel = ipc_take_handle(message);
    if (handover_add_host(&process->handover, &host) < 0)
        helper_fail("out of memory");
    process->proxy.interceptor = &process->handover.interceptor;
}

static void on_start(struct proxy_process *process, struct ipc_message *message)
{
    (void)message;
    if (!(process->dispatcher = dispatcher_open(&process->proxy, &process->listeners)))
        helper_fail("cannot watch the listeners: %s", strerror(errno));
}

static void on_lookup_result(struct proxy_process *process, struct ipc_message *message)
{
    struct lookup_result result;
    ipc_get_exact(message, &result, sizeof result);
    lookup_cache_complete(&process->proxy.lookups, &result);
}

static void on_records(struct proxy_process *process, struct ipc_message *message)
{
    dispatcher_send_records(process->dispatcher, message);
}

static void on_open_result(struct proxy_process *process, struct ipc_message *message)
{
    dispatcher_answer_open(process->dispatcher, message);
}

/* The sockets are missing if this process is out of descriptors. That closes the connection. */
static void on_join(struct proxy_process *process, struct ipc_message *message)
{
    if (message->handle_count != 2)
        return;
    int sandbox_server = (int)ipc_take_handle(message);
    connection_join(&process->proxy, sandbox_server, (int)ipc_take_handle(message));
}

static void on_stop(struct proxy_process *process, struct ipc_message *message)
{
    (void)message;
    dispatcher_close(steal(&process->dispatcher));
    proxy_loop_stop(&process->proxy);
}

static void (*const handlers[])(struct proxy_process *, struct ipc_message *) = {
    [PROXY_RULE] = on_rule,
    [PROXY_UPSTREAM] = on_upstream,
    [PROXY_LISTENER] = on_listener,
    [PROXY_INTERCEPT] = on_intercept,
    [PROXY_START] = on_start,
    [PROXY_LOOKUP_RESULT] = on_lookup_result,
    [PROXY_RECORDS_RESULT] = on_records,
    [PROXY_OPEN_RESULT] = on_open_result,
    [PROXY_JOIN] = on_join,
    [PROXY_REVOKE] = on_revoke,
    [PROXY_COMMIT] = on_commit,
    [IPC_STOP] = on_stop,
};

static void on_message(int channel, short what, void *process)
{
    (void)what;
    cleanup_ipc struct ipc_message message = {0};
    if (ipc_receive(channel, &message, 2, IPC_FOREVER) < 0)
        helper_fail("cannot read from the supervisor: %s", strerror(errno));
    bool is_known = message.type < COUNT(handlers) && handlers[message.type];
    if (is_known)
        handlers[message.type](process, &message);
    if (!is_known || !ipc_is_complete(&message))
        helper_fail("got an incomplete or unknown message of type %u", message.type);
}

static void request_lookup(void *unused, const char *name)
{
    (void)unused;
    cleanup_ipc struct ipc_message message = {.type = PROXY_LOOKUP};
    ipc_put_text(&message, name);
    if (ipc_send(HELPER_CHANNEL, &message, IPC_FOREVER) < 0)
        helper_fail("cannot ask for a lookup: %s", strerror(errno));
}

static int emit(const struct warden_host *none, struct warden_event event)
{
    (void)none;
    helper_emit(event);
    return WARDEN_OK;
}

/* Returns how many connections the limit has room for, at two descriptors each. */
static size_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) < 0)
        helper_fail("cannot raise the limit on open files: %s", strerror(errno));
    rlim_t reserved = limit.rlim_max / 2 < RESERVED_FDS ? limit.rlim_max / 2 : RESERVED_FDS;
    rlim_t room = (limit.rlim_max - reserved) / 2;
    return room < CONNECTION_LIMIT ? (size_t)room : CONNECTION_LIMIT;
}

int main(void)
{
    struct proxy_process process = {.config.emit = emit};
    struct proxy *proxy = &process.proxy;
    *proxy = (struct proxy){&process.config, raise_descriptor_limit(), &process.pipes.splicer,
                            .lookups.start = request_lookup};
    if (sodium_init() < 0)
        helper_fail("cannot start libsodium");
    helper_confine(&warden_proxy_filter);
    listeners_init(&process.listeners);
    pipe_pool_init(&process.pipes);
    struct event *messages = NULL;
    if (proxy_loop_open(proxy) < 0 ||
        !(messages = watch_socket(proxy->base, HELPER_CHANNEL, EV_READ, on_message, &process)) ||
        event_base_dispatch(proxy->base) < 0)
        helper_fail("the event loop failed: %s", strerror(errno));
    watch_cancel(&messages);
    proxy_loop_close(proxy);
    network_config_free(&process.config);
    list_free(&process.handover.hosts);
    list_free(&process.owned);
    return 0;
}
