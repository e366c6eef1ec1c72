#include "plugins/fs-landlock/broker/datagrams.h"

#include <sys/epoll.h>
#include <sys/param.h>

#include "plugins/fs-landlock/broker/notify.h"
#include "plugins/fs-landlock/broker/proxy_requests.h"

enum {
    DNS_PORT = 53,
    PAGES_PORT = 801,
    URL_SIZE = 32768,
    DATAGRAM_SIZE = 4096,
    QUERY_SLOTS = 4096,
};

/* All queries share one socket to the proxy, so each travels with its slot's index as its id. */
static struct query {
    ino_t socket;
    uint16_t id;
} queries[QUERY_SLOTS];
static uint16_t next_slot;
/* Requests for pages carry no id, so the answers are taken to come in their order. */
static struct {
    ino_t sockets[UINT8_MAX + 1];
    uint8_t asked, answered;
} pages;
static int events = -1;

int datagrams_watch(const struct broker *broker)
{
    events = (int)must(epoll_create1(EPOLL_CLOEXEC), "watch for datagrams");
    if (broker->setup->has_proxy)
        must(epoll_ctl(events, EPOLL_CTL_ADD, BROKER_DNS, &(struct epoll_event){EPOLLIN}),
             "watch for datagrams");
    if (broker->setup->opens_pages)
        must(epoll_ctl(events, EPOLL_CTL_ADD, BROKER_PAGES,
                       &(struct epoll_event){EPOLLIN, {&pages}}),
             "watch for datagrams");
    return events;
}

long datagrams_open(const struct call *call, int family, int flags)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0, ends) < 0)
        return -errno;
    long result = socket_copy_return(call, ends[0], ends[1], family);
    if (result < 0)
        return result;
    const struct list *sockets = &call->broker->sockets;
    struct epoll_event event = {EPOLLIN | EPOLLRDHUP, {sockets->items[sockets->count - 1]}};
    must(epoll_ctl(events, EPOLL_CTL_ADD, ends[1], &event), "watch for datagrams");
    return result;
}

static bool is_local_port(const union socket_address *address, uint16_t port)
{
    struct address host = address_of(address);
    return port_of(address) == port && address_equal(&host, &localhost_v4);
}

long datagrams_connect(const struct call *call, struct socket_copy *copy,
                       const union socket_address *address)
{
    if (address->any.sa_family != AF_INET && address->any.sa_family != AF_INET6)
        return address->any.sa_family == AF_UNSPEC ? 0 : -EAFNOSUPPORT;
    if (!(is_local_port(address, DNS_PORT) && call->broker->setup->has_proxy) &&
        !(is_local_port(address, PAGES_PORT) && call->broker->setup->opens_pages)) {
        proxy_request(call->broker, SOCKET_REQUEST_DATAGRAM, address, -1);
        return -ENETUNREACH;
    }
    copy->peer = *address;
    return 0;
}

/* The kernel ignores the address on every socket that the sandbox has, so the call can go on. */
long handle_sendto(struct call *call)
{
    union socket_address address = {.storage = {0}};
    struct socket_copy *copy = socket_copy_find(call);
    if (!copy || copy->broker_end < 0 || !call->raw.arguments[5])
        return CALL_CONTINUES;
    size_t length = MIN((unsigned)call_int(call, 6), sizeof address);
    long result = call_read(call, call->raw.arguments[5], &address, length);
    if (result < 0 || (result = datagrams_connect(call, copy, &address)) < 0)
        return result;
    return CALL_CONTINUES;
}

/* A resolver drops an answer that does not come from its server's address. */
long handle_recvfrom(struct call *call)
{
    const uint64_t *arguments = call->raw.arguments;
    const struct socket_copy *copy = socket_copy_find(call);
    uint8_t bytes[DATAGRAM_SIZE];
    socklen_t room = 0;
    if (!copy || copy->broker_end < 0 || call_read(call, arguments[6], &room, sizeof room) < 0)
        return CALL_CONTINUES;
    ssize_t length = recv(copy->fd, bytes, MIN(arguments[3], sizeof bytes),
                          (call_int(call, 4) & MSG_PEEK) | MSG_DONTWAIT);
    if (length < 0)
        return CALL_CONTINUES;
    socklen_t size =
        copy->peer.any.sa_family == AF_INET ? sizeof copy->peer.v4 : sizeof copy->peer.v6;
    if (call_write(call, arguments[2], bytes, (size_t)length) < 0 ||
        call_write(call, arguments[5], &copy->peer, MIN(room, size)) < 0 ||
        call_write(call, arguments[6], &size, sizeof size) < 0)
        return -EFAULT;
    return length;
}

/* c-ares gives up on a socket whose own address is of another family than its server's. */
long handle_getsockname(struct call *call)
{
    const uint64_t *arguments = call->raw.arguments;
    const struct socket_copy *copy = socket_copy_find(call);
    socklen_t room = 0;
    if (!copy || copy->broker_end < 0 || call_read(call, arguments[3], &room, sizeof room) < 0)
        return CALL_CONTINUES;
    union socket_address own = {.v6 = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
    if (copy->family == AF_INET)
        own.v4 = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = copy->family == AF_INET ? sizeof own.v4 : sizeof own.v6;
    if (call_write(call, arguments[2], &own, MIN(room, size)) < 0)
        return -EFAULT;
    return call_write(call, arguments[3], &size, sizeof size);
}

/* If one of these is lost, the resolver asks again. */
static void relay_query(const struct socket_copy *copy, bool is_shut_down)
{
    uint8_t bytes[URL_SIZE];
    ssize_t length = recv(copy->broker_end, bytes, sizeof bytes, MSG_DONTWAIT);
    /* It would stay readable. A length of 0 alone may be an empty datagram. */
    if (length == 0 && is_shut_down)
        epoll_ctl(events, EPOLL_CTL_DEL, copy->broker_end, NULL);
    if (length > 0 && is_local_port(&copy->peer, PAGES_PORT) &&
        send(BROKER_PAGES, bytes, (size_t)length, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
        pages.sockets[pages.asked++] = copy->inode;
    if (length < (ssize_t)sizeof next_slot || !is_local_port(&copy->peer, DNS_PORT))
        return;
    next_slot = (next_slot + 1) % QUERY_SLOTS;
    queries[next_slot].socket = copy->inode;
    memcpy(&queries[next_slot].id, bytes, sizeof next_slot);
    memcpy(bytes, &next_slot, sizeof next_slot);
    (void)send(BROKER_DNS, bytes, (size_t)length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void deliver(const struct broker *broker, ino_t socket, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < broker->sockets.count; i++) {
        const struct socket_copy *copy = broker->sockets.items[i];
        if (copy->inode == socket)
            (void)send(copy->broker_end, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

static void relay_answer(const struct broker *broker)
{
    uint8_t bytes[DATAGRAM_SIZE];
    uint16_t slot = 0;
    ssize_t length = recv(BROKER_DNS, bytes, sizeof bytes, MSG_DONTWAIT);
    if (length < (ssize_t)sizeof slot)
        return;
    memcpy(&slot, bytes, sizeof slot);
    const struct query *query = &queries[slot % QUERY_SLOTS];
    memcpy(bytes, &query->id, sizeof query->id);
    deliver(broker, query->socket, bytes, (size_t)length);
}

static void relay_page_answer(const struct broker *broker)
{
    uint8_t bytes[DATAGRAM_SIZE];
    ssize_t length = recv(BROKER_PAGES, bytes, sizeof bytes, MSG_DONTWAIT);
    if (length > 0)
        deliver(broker, pages.sockets[pages.answered++], bytes, (size_t)length);
}

void datagrams_relay(const struct broker *broker)
{
    struct epoll_event ready[64];
    int count = epoll_wait(events, ready, COUNT(ready), 0);
    for (int i = 0; i < count; i++)
        if (ready[i].data.ptr == &pages)
            relay_page_answer(broker);
        else if (ready[i].data.ptr)
            relay_query(ready[i].data.ptr, ready[i].events & EPOLLRDHUP);
        else
            relay_answer(broker);
}
