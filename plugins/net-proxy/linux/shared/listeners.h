/* The proxy's sockets in the sandbox's network. The supervisor opens them for the helper. */
#ifndef NET_PROXY_LINUX_SHARED_LISTENERS_H
#define NET_PROXY_LINUX_SHARED_LISTENERS_H

#include "lib/net/hostname.h"

/*
 * The range of the addresses that the sandbox gets for granted names. Servers that fetch URLs
 * refuse every reserved range, 198.18.0.0/15 too. This one counts as public, and belongs to a
 * military network that is not meant to be reached from the Internet.
 */
#define SYNTHETIC_NETWORK ADDRESS_V4(28, 18, 0, 0)
#define SYNTHETIC_PREFIX (ADDRESS_V4_PREFIX + 16)

/* The command has no capability, so it cannot mark a packet. */
#define MARK_APPROVED 1     /* a SYN that goes to LISTENER_TPROXY, whatever its destination */
#define MARK_OWN_LISTENER 2 /* a SYN for a listener of the sandbox, which never leads out */

#define PROXY_PORT 801
#define PACKET_SIZE 128 /* what NFLOG copies: IP and TCP headers with their options */
#define LISTED_PORT_LIMIT 64

enum {
    /* With capture: these two send packets into the sandbox, and are never read. */
    LISTENER_RAW_V4,
    LISTENER_RAW_V6,
    LISTENER_SOCK_DIAG, /* with capture but no nft_socket: finds the sandbox's own listeners */
    LISTENER_DNS,
    LISTENER_PROXY,
    LISTENER_BROKER,     /* in place of all but DNS: the requests of a socket_broker */
    LISTENER_OPEN,       /* with network.open: the requests of warden-open */
    LISTENER_NFLOG,      /* with capture: copies of the packets that nftables dropped */
    LISTENER_TPROXY,     /* with capture: approved connections */
    LISTENER_FIRST_PORT, /* without capture: one for each port that the policy lists */
    LISTENER_LIMIT = LISTENER_FIRST_PORT + LISTED_PORT_LIMIT
};

struct listeners {
    int fds[LISTENER_LIMIT]; /* -1 where there is none */
};

void listeners_init(struct listeners *listeners);
void listeners_close(struct listeners *listeners);

static inline bool listeners_have_capture(const struct listeners *listeners)
{
    return listeners->fds[LISTENER_NFLOG] >= 0;
}

/*
 * The next connection, or -1. When the process is out of descriptors, *spare is closed for a moment
 * to reset that connection, and errno is EMFILE. A *spare of -1 is opened again.
 */
int listener_accept(int listener, int *spare);
int connection_endpoints(int fd, struct hostname *local, struct hostname *remote) MUST_CHECK;

#endif
