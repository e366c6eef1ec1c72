/*
 * The broker passes a datagram on only if its socket is connected to the resolver or to the port of
 * warden-open, and gives the answer to that socket alone. The target is both the sandbox and the
 * proxy, which repeats what it gets. All its sockets are Unix socket pairs.
 *
 * Each line is a letter of take_step(), a byte that picks the socket, and an address or a datagram.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>

#include "lib/http/span.h"
#include "plugins/fs-landlock/broker/datagrams.h"
#include "plugins/fs-landlock/broker/proxy_requests.h"
#include "tests/fuzz/message_input.h"

enum {
    SOCKETS = 4,
    MEMORY_SIZE = 8192,
    ANSWER_SIZE = 4096,
    /* Where the arguments of recvfrom() and getsockname() are in the memory. */
    AT_ADDRESS = 8,
    AT_ADDRESS_SIZE = 256,
    AT_DATAGRAM = 512,
};

static struct broker broker = {&(struct broker_setup){.has_proxy = true, .opens_pages = true}};
static int proxy_dns, proxy_pages, events;
static uint8_t memory[MEMORY_SIZE];
static struct sandbox_socket {
    int fd;
    int reaches; /* proxy_dns, proxy_pages or -1 */
} sockets[SOCKETS];

int __wrap_call_read(const struct call *call, uint64_t address, void *bytes, size_t length);
int __wrap_call_write(const struct call *call, uint64_t address, const void *bytes, size_t length);
long __wrap_call_add_fd(const struct call *call, int fd);
void __wrap_processes_visit(void);
bool __wrap_proxy_request(void);

static void require(bool holds)
{
    if (!holds)
        abort();
}

int __wrap_call_read(const struct call *call, uint64_t address, void *bytes, size_t length)
{
    require(call && address + length <= sizeof memory);
    memcpy(bytes, memory + address, length);
    return 0;
}

int __wrap_call_write(const struct call *call, uint64_t address, const void *bytes, size_t length)
{
    require(call && address + length <= sizeof memory);
    memcpy(memory + address, bytes, length);
    return 0;
}

long __wrap_call_add_fd(const struct call *call, int fd)
{
    require(call);
    return dup(fd);
}

void __wrap_processes_visit(void)
{
}

bool __wrap_proxy_request(void)
{
    return false;
}

static struct call call_on(const struct sandbox_socket *socket)
{
    return (struct call){&broker, .tracee = {broker.proc, getpid()},
                         .raw.arguments[1] = (uint64_t)socket->fd};
}

static void reopen_socket(struct sandbox_socket *socket, int family)
{
    struct call call = call_on(socket);
    close_fd(&socket->fd);
    socket_copies_sweep(&broker);
    *socket = (struct sandbox_socket){(int)datagrams_open(&call, family, SOCK_NONBLOCK), -1};
    require(socket->fd >= 0);
}

static int proxy_socket_for(const union socket_address *address)
{
    struct address host = address_of(address);
    require(address_equal(&host, &localhost_v4));
    require(port_of(address) == 53 || port_of(address) == 801);
    return port_of(address) == 53 ? proxy_dns : proxy_pages;
}

static void name_destination(struct sandbox_socket *socket, struct span given)
{
    union socket_address address = {.storage = {0}};
    struct call call = call_on(socket);
    memcpy(&address, given.start, MIN(given.length, sizeof address));
    memcpy(memory + AT_ADDRESS, &address, sizeof address);
    call.raw.arguments[5] = AT_ADDRESS;
    call.raw.arguments[6] = given.length;
    if (handle_sendto(&call) == CALL_CONTINUES && address.any.sa_family != AF_UNSPEC)
        socket->reaches = proxy_socket_for(&address);
}

/* With `room` bytes for the sender's address, past which nothing may be written. */
static long receive(const struct sandbox_socket *socket, socklen_t room)
{
    struct call call = call_on(socket);
    call.raw.arguments[2] = AT_DATAGRAM;
    call.raw.arguments[3] = MEMORY_SIZE - AT_DATAGRAM;
    call.raw.arguments[5] = AT_ADDRESS;
    call.raw.arguments[6] = AT_ADDRESS_SIZE;
    memset(memory, 0xee, AT_ADDRESS_SIZE);
    memcpy(memory + AT_ADDRESS_SIZE, &room, sizeof room);
    long length = handle_recvfrom(&call);
    require(memory[AT_ADDRESS + MIN(room, sizeof(struct sockaddr_in6))] == 0xee);
    return length;
}

static bool repeat(int proxy)
{
    uint8_t bytes[MEMORY_SIZE];
    ssize_t length = recv(proxy, bytes, sizeof bytes, MSG_DONTWAIT);
    require(length < 0 || send(proxy, bytes, (size_t)length, 0) == length);
    return length >= 0;
}

static void exchange(const struct sandbox_socket *socket, struct span datagram)
{
    bool passes = (socket->reaches == proxy_pages && datagram.length > 0) ||
                  (socket->reaches == proxy_dns && datagram.length >= sizeof(uint16_t));
    size_t kept = MIN(datagram.length, ANSWER_SIZE);
    require(send(socket->fd, datagram.start, datagram.length, 0) == (ssize_t)datagram.length);
    datagrams_relay(&broker);
    require(repeat(proxy_dns) == (passes && socket->reaches == proxy_dns));
    require(repeat(proxy_pages) == (passes && socket->reaches == proxy_pages));
    datagrams_relay(&broker);
    for (const struct sandbox_socket *each = sockets; each < sockets + SOCKETS; each++)
        if (passes && each == socket)
            require(receive(each, datagram.length % 32) == (long)kept &&
                    memcmp(memory + AT_DATAGRAM, datagram.start, kept) == 0);
        else
            require(receive(each, 0) == CALL_CONTINUES);
}

static void answer_unasked(struct span datagram)
{
    int receivers = 0;
    require(send(proxy_dns, datagram.start, datagram.length, 0) >= 0);
    datagrams_relay(&broker);
    for (size_t i = 0; i < SOCKETS; i++)
        receivers += receive(&sockets[i], 0) != CALL_CONTINUES;
    require(receivers <= 1);
}

/* The broker would spin if the socket stayed readable. */
static void shut_down(struct sandbox_socket *socket)
{
    require(shutdown(socket->fd, SHUT_WR) == 0);
    datagrams_relay(&broker);
    require(poll(&(struct pollfd){events, POLLIN}, 1, 0) == 0);
    reopen_socket(socket, AF_INET);
}

static void take_step(uint8_t kind, struct sandbox_socket *socket, struct span bytes)
{
    if (kind == '4' || kind == '6')
        reopen_socket(socket, kind == '4' ? AF_INET : AF_INET6);
    else if (kind == 't')
        name_destination(socket, bytes);
    else if (kind == 'w')
        exchange(socket, bytes);
    else if (kind == 'a')
        answer_unasked(bytes);
    else if (kind == 's')
        shut_down(socket);
}

static int open_proxy_socket(int broker_number)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    int proxy = fcntl(ends[0], F_DUPFD, BROKER_WORKER);
    require(proxy >= 0 && dup2(ends[1], broker_number) >= 0);
    close(ends[0]);
    close(ends[1]);
    return proxy;
}

int LLVMFuzzerInitialize(void);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* It runs before libFuzzer opens a descriptor, so the broker's numbers are free. */
int LLVMFuzzerInitialize(void)
{
    proxy_dns = open_proxy_socket(BROKER_DNS);
    proxy_pages = open_proxy_socket(BROKER_PAGES);
    require((broker.proc = open("/proc", O_PATH | O_CLOEXEC)) >= 0);
    events = datagrams_watch(&broker);
    for (size_t i = 0; i < SOCKETS; i++)
        sockets[i].fd = -1;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct message_input input = {data, MIN(size, MEMORY_SIZE)};
    cleanup_buffer struct buffer rest = {0};
    for (size_t i = 0; i < SOCKETS; i++)
        reopen_socket(&sockets[i], AF_INET);
    while (input.size > 0) {
        uint8_t kind = message_input_line(&input, &rest);
        if (rest.length > 0)
            take_step(kind, &sockets[(uint8_t)*rest.data % SOCKETS],
                      (struct span){rest.data + 1, rest.length - 1});
    }
    require(broker.sockets.count == SOCKETS);
    return 0;
}
