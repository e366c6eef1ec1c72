#include "plugins/net-proxy/linux/helper/broker_requests.h"

#include <sys/socket.h>

#include "lib/helper/helper_main.h"
#include "lib/plugin/socket_broker.h"
#include "plugins/net-proxy/linux/shared/listeners.h"
#include "plugins/net-proxy/relay/connection.h"
#include "plugins/net-proxy/rules/audit_events.h"

/* Returns the length of the whole message, even of one that was too long. */
static ssize_t receive_request(int fd, struct socket_request *request, int *client)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof *client)];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){request, sizeof *request},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof *client)};
    ssize_t length = recvmsg(fd, &message, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
    if (length > 0 && control.header.cmsg_len == CMSG_LEN(sizeof *client) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(client, control.bytes + CMSG_LEN(0), sizeof *client);
    return length;
}

/* The C library connects a UDP socket to each address of a name, only to sort them. */
static void audit_datagram(const struct proxy *proxy, const struct address *address,
                           const struct hostname *target)
{
    char text[HOSTNAME_TEXT_SIZE];
    if (address_classify(address) == ADDRESS_LOOPBACK || !target->port)
        return;
    audit_network_event(proxy->config,
                        (struct warden_event){.flags = WARDEN_EVENT_FOLD,
                                              .action = "send",
                                              .resource = host_display_name(target, text),
                                              .reason = "UDP never leaves the sandbox"});
}

static bool answer(struct proxy *proxy, const struct dns_server *dns,
                   const struct socket_request *request, int *client)
{
    struct address address;
    memcpy(address.bytes, request->address, sizeof address.bytes);
    struct hostname target = dns_target(dns, &address, request->port);
    bool is_proxy = request->port == PROXY_PORT && address_equal(&address, &localhost_v4);
    if (request->type == SOCKET_REQUEST_LISTEN)
        return host_rules_find_listen(&proxy->config->rules, request->port);
    if (request->type == SOCKET_REQUEST_DATAGRAM)
        audit_datagram(proxy, &address, &target);
    /* To the rules, port 0 would mean "some port". */
    if (!request->port)
        return false;
    if (request->type == SOCKET_REQUEST_CHECK)
        return is_proxy || !audit_if_denied(proxy->config, &target);
    if (request->type != SOCKET_REQUEST_CONNECT || *client < 0)
        return false;
    connection_serve(proxy, steal_fd(client), is_proxy ? NULL : &target);
    return true;
}

bool broker_request_take(struct proxy *proxy, const struct dns_server *dns, int fd)
{
    struct socket_request request;
    cleanup_fd int client = -1;
    ssize_t length = receive_request(fd, &request, &client);
    if (length <= 0)
        return false;
    char yes = (char)(length == sizeof request && answer(proxy, dns, &request, &client));
    /* The broker waits for this, and the whole sandbox waits for the broker. */
    if (send(fd, &yes, 1, MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET)
        helper_fail("cannot answer the broker: %s", strerror(errno));
    return true;
}
