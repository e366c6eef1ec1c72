/* The broker's side of a socket_broker's `requests`. */
#ifndef FS_LANDLOCK_BROKER_PROXY_REQUESTS_H
#define FS_LANDLOCK_BROKER_PROXY_REQUESTS_H

#include "lib/net/ip_address.h"
#include "lib/plugin/socket_broker.h"
#include "plugins/fs-landlock/broker/socket_copies.h"

/* Of an IPv4 or IPv6 socket address. */
struct address address_of(const union socket_address *address);
uint16_t port_of(const union socket_address *address);
/* Sends a SOCKET_REQUEST_* with `fd`, unless that is -1. Without a proxy, the answer is no. */
bool proxy_request(const struct broker *broker, uint16_t type, const union socket_address *address,
                   int fd);

#endif
