#include "plugins/fs-landlock/broker/tcp_sockets.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "plugins/fs-landlock/broker/proxy_requests.h"

enum {
    /* As in RFC 5082. No program sends with it by default, so it tells the sandbox's packets. */
    OWN_TTL = 255,
    HANDSHAKE_MS = 5000,
};

static const struct address any_v4 = ADDRESS_V4(0, 0, 0, 0), any_v6 = {{0}};

static int set_option(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value);
}

static int get_option(int fd, int level, int option)
{
    int value = 0;
    return getsockopt(fd, level, option, &value, &(socklen_t){sizeof value}) < 0 ? -1 : value;
}

static int own_address(int fd, union socket_address *address)
{
    *address = (union socket_address){.storage = {0}};
    return getsockname(fd, &address->any, &(socklen_t){sizeof *address});
}

/* Only CAP_NET_RAW can undo the binding to the loopback. */
int tcp_open(int family, int flags)
{
    cleanup_fd int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo") < 0 ||
        set_option(fd, IPPROTO_IP, IP_TTL, OWN_TTL) < 0 ||
        (family == AF_INET6 && set_option(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, OWN_TTL) < 0))
        return -1;
    return steal_fd(&fd);
}

static int require_ttl(int fd, int family, int ttl)
{
    if (set_option(fd, IPPROTO_IP, IP_MINTTL, ttl) < 0)
        return -1;
    return family == AF_INET6 ? set_option(fd, IPPROTO_IPV6, IPV6_MINHOPCOUNT, ttl) : 0;
}

static int admit_host(const struct broker *broker, const struct socket_copy *listener)
{
    union socket_address own;
    if (own_address(listener->fd, &own) < 0)
        return -1;
    bool admits =
        listener->is_published || (broker->redirect_port && port_of(&own) == broker->redirect_port);
    return require_ttl(listener->fd, listener->family, admits ? 0 : OWN_TTL);
}

long tcp_listen(const struct call *call, struct socket_copy *copy, int backlog)
{
    union socket_address own;
    if (require_ttl(copy->fd, copy->family, OWN_TTL) < 0 || listen(copy->fd, backlog) < 0)
        return -errno;
    copy->is_listening = true;
    if (own_address(copy->fd, &own) < 0)
        return -errno;
    copy->is_published = proxy_request(call->broker, SOCKET_REQUEST_LISTEN, &own, -1);
    return result_of(admit_host(call->broker, copy));
}

void tcp_publish(struct broker *broker, uint16_t port)
{
    broker->redirect_port = port;
    for (size_t i = 0; i < broker->sockets.count; i++) {
        const struct socket_copy *copy = broker->sockets.items[i];
        if (copy->is_listening)
            must(admit_host(broker, copy), "publish a port");
    }
}

void tcp_unpublish(const struct socket_copy *copy)
{
    if (copy->is_listening && !copy->is_published)
        must(require_ttl(copy->fd, copy->family, OWN_TTL), "close a port to the host");
}

static bool listens_at(const struct socket_copy *copy, const struct address *wanted, uint16_t port)
{
    union socket_address own;
    if (!copy->is_listening || own_address(copy->fd, &own) < 0 || port_of(&own) != port ||
        get_option(copy->fd, SOL_SOCKET, SO_ACCEPTCONN) != 1)
        return false;
    struct address bound = address_of(&own);
    if (address_equal(&bound, &any_v6))
        return !address_is_v4(wanted) || get_option(copy->fd, IPPROTO_IPV6, IPV6_V6ONLY) == 0;
    return address_equal(&bound, wanted) ||
           (address_equal(&bound, &any_v4) && address_is_v4(wanted));
}

/* The broker's copy keeps the port, so no server of the host can take it before the connect. */
static bool has_listener(const struct broker *broker, const struct address *wanted, uint16_t port)
{
    static const struct address loopback = ADDRESS_V4(127, 0, 0, 0);
    if (!address_equal(wanted, &localhost_v6) &&
        !address_within(wanted, &loopback, ADDRESS_V4_PREFIX + 8))
        return false;
    for (size_t i = 0; i < broker->sockets.count; i++)
        if (listens_at(broker->sockets.items[i], wanted, port))
            return true;
    return false;
}

/* On the loopback the handshake is over at once, unless the listener's queue is full. */
static long start_connecting(const struct socket_copy *copy, const struct address *address,
                             uint16_t port)
{
    union socket_address to = {.v6 = {(sa_family_t)copy->family, htons(port)}};
    if (copy->family == AF_INET)
        memcpy(&to.v4.sin_addr, address->bytes + ADDRESS_V4_OFFSET, sizeof to.v4.sin_addr);
    else
        memcpy(&to.v6.sin6_addr, address->bytes, sizeof to.v6.sin6_addr);
    int flags = fcntl(copy->fd, F_GETFL);
    if (flags < 0 || fcntl(copy->fd, F_SETFL, flags | O_NONBLOCK) < 0)
        return -errno;
    long result = result_of(connect(copy->fd, &to.any, sizeof to.v6));
    /* A second call takes the socket from "connecting" to "connected". */
    if (result == -EINPROGRESS && poll(&(struct pollfd){copy->fd, POLLOUT}, 1, 0) == 1)
        result = result_of(connect(copy->fd, &to.any, sizeof to.v6));
    if (fcntl(copy->fd, F_SETFL, flags) < 0)
        return -errno;
    /* A blocking caller then waits in its first read or write. */
    return result == -EINPROGRESS && !(flags & O_NONBLOCK) ? 0 : result;
}

/* The listener whose connections go to the proxy. Returns its port. */
static uint16_t open_relay_listener(int *listener)
{
    union socket_address own = {.v4 = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}}};
    if (*listener < 0) {
        cleanup_fd int fd = tcp_open(AF_INET, SOCK_NONBLOCK);
        if (fd < 0 || require_ttl(fd, AF_INET, OWN_TTL) < 0 ||
            set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) < 0 ||
            bind(fd, &own.any, sizeof own.v4) < 0 || listen(fd, SOMAXCONN) < 0)
            return 0;
        *listener = steal_fd(&fd);
    }
    return own_address(*listener, &own) < 0 ? 0 : port_of(&own);
}

/* Any connection but that of this very socket is closed, so the proxy serves nobody else. */
static int accept_own(int listener, const struct socket_copy *copy)
{
    union socket_address own, peer = {.storage = {0}};
    if (own_address(copy->fd, &own) < 0)
        return -1;
    struct address source = address_of(&own);
    while (poll(&(struct pollfd){listener, POLLIN}, 1, HANDSHAKE_MS) == 1) {
        cleanup_fd int fd =
            accept4(listener, &peer.any, &(socklen_t){sizeof peer}, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return -1;
        struct address from = address_of(&peer);
        if (port_of(&peer) == port_of(&own) && address_equal(&from, &source))
            /* The kernel's reset for a closed socket has the usual TTL. */
            return require_ttl(fd, AF_INET, 0) < 0 ? -1 : steal_fd(&fd);
    }
    return -1;
}

static long connect_to_proxy(const struct broker *broker, const struct socket_copy *copy,
                             const union socket_address *address)
{
    static int listener = -1;
    if (!proxy_request(broker, SOCKET_REQUEST_CHECK, address, -1))
        return -ECONNREFUSED;
    uint16_t port = open_relay_listener(&listener);
    if (!port)
        return -errno;
    if (copy->family == AF_INET6)
        (void)set_option(copy->fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    long result = start_connecting(copy, &localhost_v4, port);
    if (result < 0 && result != -EINPROGRESS)
        return result;
    cleanup_fd int accepted = accept_own(listener, copy);
    if (accepted >= 0 && proxy_request(broker, SOCKET_REQUEST_CONNECT, address, accepted))
        return result;
    (void)connect(copy->fd, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr));
    return -ECONNREFUSED;
}

long tcp_connect(const struct call *call, struct socket_copy *copy,
                 const union socket_address *address)
{
    struct broker *broker = call->broker;
    struct address wanted = address_of(address);
    uint16_t port = port_of(address);
    if (address_equal(&wanted, &any_v4) || address_equal(&wanted, &any_v6))
        wanted = address_is_v4(&wanted) ? localhost_v4 : localhost_v6;
    if (has_listener(broker, &wanted, port)) {
        socket_copies_sweep(broker);
        if (!(copy = socket_copy_find(call)) || address->any.sa_family != copy->family ||
            copy->broker_end >= 0)
            return -EBADF;
    }
    long result = has_listener(broker, &wanted, port) ? start_connecting(copy, &wanted, port)
                                                      : connect_to_proxy(broker, copy, address);
    if (result == 0 || result == -EINPROGRESS)
        socket_copy_drop(broker, copy);
    return result;
}
