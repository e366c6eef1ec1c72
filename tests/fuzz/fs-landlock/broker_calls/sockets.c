/*
 * Stands in for the broker's socket calls. Each socket is a Unix one that is never bound or
 * connected, and the proxy refuses all. So a connect() aborts unless it stays in the sandbox.
 */
#include <linux/netlink.h>
#include <sys/socket.h>

#include "lib/base/text.h"
#include "plugins/fs-landlock/broker/proxy_requests.h"
#include "tests/fuzz/fs-landlock/broker_calls/files.h"

enum {
    RANDOM_DIGITS = 16
};

/* By descriptor. */
static struct {
    union socket_address address;
    bool listens;
} sockets[1024];

int __real_socket(int family, int type, int protocol);
int __wrap_socket(int family, int type, int protocol);
int __wrap_bind(int fd, const union socket_address *address, socklen_t length);
int __wrap_listen(int fd);
int __wrap_connect(int fd, const union socket_address *address, socklen_t length);
int __wrap_getsockname(int fd, union socket_address *address);
int __wrap_getsockopt(int fd, int level, int option, int *value);
int __wrap_setsockopt(void);
ssize_t __wrap_sendmsg(int fd);
ssize_t __wrap_send(int fd, const struct broker_report *report, size_t size);

/* A datagram socket would send wherever sendmsg() says. */
int __wrap_socket(int family, int type, int protocol)
{
    int kind = type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
    bool is_stream = (family == AF_INET || family == AF_INET6) && kind == SOCK_STREAM && !protocol;
    bool is_local = family == AF_UNIX && (kind == SOCK_STREAM || kind == SOCK_SEQPACKET);
    if (!is_stream && !is_local && !(family == AF_NETLINK && protocol == NETLINK_ROUTE))
        abort();
    int fd = __real_socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fd >= (int)COUNT(sockets))
        abort();
    sockets[fd].address = (union socket_address){.storage = {(sa_family_t)family}};
    sockets[fd].listens = false;
    return fd;
}

/* An abstract name has the prefix of the run, which is the same each time. */
static void check_abstract(const struct sockaddr_un *address, socklen_t length)
{
    static char prefix[RANDOM_DIGITS + 2];
    if (!prefix[1])
        memcpy(prefix, address->sun_path, sizeof prefix);
    if (length < offsetof(struct sockaddr_un, sun_path) + sizeof prefix ||
        length > sizeof *address || *prefix || prefix[RANDOM_DIGITS + 1] != '/' ||
        memcmp(prefix, address->sun_path, sizeof prefix) != 0)
        abort();
}

int __wrap_bind(int fd, const union socket_address *address, socklen_t length)
{
    if (address->any.sa_family != sockets[fd].address.any.sa_family || length > sizeof *address)
        abort();
    if (address->any.sa_family == AF_UNIX)
        check_abstract(&address->local, length);
    memcpy(&sockets[fd].address, address, length);
    return 0;
}

int __wrap_listen(int fd)
{
    sockets[fd].listens = true;
    return 0;
}

static bool is_own_port(const union socket_address *address)
{
    static const struct address loopback = ADDRESS_V4(127, 0, 0, 0);
    struct address host = address_of(address);
    if (!address_equal(&host, &localhost_v6) &&
        !address_within(&host, &loopback, ADDRESS_V4_PREFIX + 8))
        return false;
    for (size_t i = 0; i < COUNT(sockets); i++)
        if (sockets[i].listens && port_of(&sockets[i].address) == port_of(address))
            return true;
    return false;
}

int __wrap_connect(int fd, const union socket_address *address, socklen_t length)
{
    const char *path = address->local.sun_path;
    (void)fd;
    if (address->any.sa_family != AF_UNIX) {
        if (!is_own_port(address))
            abort();
    } else if (text_after(path, "/proc/self/fd/")) {
        files_check_read((int)strtol(strrchr(path, '/') + 1, NULL, 10));
    } else {
        check_abstract(&address->local, length);
    }
    return 0;
}

int __wrap_getsockname(int fd, union socket_address *address)
{
    *address = sockets[fd].address;
    return 0;
}

int __wrap_getsockopt(int fd, int level, int option, int *value)
{
    *value = level == SOL_SOCKET && option == SO_ACCEPTCONN && sockets[fd].listens;
    return 0;
}

int __wrap_setsockopt(void)
{
    return 0;
}

ssize_t __wrap_sendmsg(int fd)
{
    if (fd != BROKER_CONNECTIONS)
        abort();
    errno = EPIPE;
    return -1;
}

/* The supervisor would end the run for a report that is malformed. */
ssize_t __wrap_send(int fd, const struct broker_report *report, size_t size)
{
    if (fd != BROKER_REPORTS || size > sizeof *report ||
        !memchr(report->path, '\0', sizeof report->path) ||
        !memchr(report->reason, '\0', sizeof report->reason))
        abort();
    size_t texts = 0;
    for (size_t i = 0; i < report->call.length; i++)
        texts += !report->call.text[i];
    if (texts != 2U * report->call.count)
        abort();
    errno = EPIPE;
    return -1;
}
