/* How fs-landlock, which has no network namespace, hands the sandbox's sockets to net-proxy. */
#ifndef LIB_PLUGIN_SOCKET_BROKER_H
#define LIB_PLUGIN_SOCKET_BROKER_H

#include <warden/item.h>

/*
 * Offered in `open`, as the answer to WARDEN_ITEM_PRIVATE_NETWORK. The descriptors stay the
 * spawner's, and are -1 in a dry run. This is no part of the ABI and may change with each release,
 * so net-proxy refuses another size or version.
 */
#define ITEM_SOCKET_BROKER "fs-landlock.socket-broker"
struct socket_broker {
    struct warden_item item;
    const char *version; /* WARDEN_VERSION; it stays the first member after the head */
    /* SOCK_SEQPACKET. Each socket_request gets one byte in answer: 1 for yes, or 0. */
    warden_handle requests;
    warden_handle dns;   /* SOCK_DGRAM: what the sandbox sends to 127.0.0.1:53, and the answers */
    warden_handle pages; /* likewise for 127.0.0.1:801, if the policy has network.open */
    /* Lets the host connect to this port too, in place of the last such port. 0 is none. */
    int (*publish)(const struct socket_broker *self, uint16_t port);
};

enum socket_request_type {
    SOCKET_REQUEST_CHECK = 1, /* may the sandbox connect there? */
    SOCKET_REQUEST_CONNECT,   /* serve this connection, whose descriptor comes with it */
    SOCKET_REQUEST_LISTEN,    /* may the host's programs connect to this port? */
    SOCKET_REQUEST_DATAGRAM,  /* the sandbox tried UDP, and was refused */
};

/* The answer to an unknown type, or to a message of another length, is 0. */
struct socket_request {
    uint16_t type;
    uint16_t port;
    uint8_t address[16]; /* IPv4 as ::ffff:a.b.c.d */
};

#endif
