/* Publishes the loopback port to which a sign-in page redirects, until that sign-in is over. */
#ifndef NET_PROXY_LINUX_BROWSER_REDIRECT_PORT_H
#define NET_PROXY_LINUX_BROWSER_REDIRECT_PORT_H

#include "lib/plugin/socket_broker.h"
#include "plugins/net-proxy/linux/port_forwarding.h"

struct redirect_port {
    struct port_forwarding forwarding;
    const struct socket_broker *broker; /* in its place, without namespaces */
    struct warden_watch *timer;         /* NULL while no port is published */
    unsigned seconds_left;
};

/* Takes the place of the port before it. */
int redirect_port_publish(struct redirect_port *redirect, uint16_t port,
                          struct error *error) MUST_CHECK;
void redirect_port_close(struct redirect_port *redirect);

#endif
