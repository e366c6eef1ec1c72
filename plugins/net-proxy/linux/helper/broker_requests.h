/* Serves a spawner that connects the sandbox's sockets itself; see ITEM_SOCKET_BROKER. */
#ifndef NET_PROXY_LINUX_HELPER_BROKER_REQUESTS_H
#define NET_PROXY_LINUX_HELPER_BROKER_REQUESTS_H

#include "plugins/net-proxy/linux/helper/dns_server.h"
#include "plugins/net-proxy/relay/proxy.h"

/* Answers one request, and says whether there was one. */
bool broker_request_take(struct proxy *proxy, const struct dns_server *dns, int fd);

#endif
