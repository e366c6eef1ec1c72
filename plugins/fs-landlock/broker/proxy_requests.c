#include "plugins/fs-landlock/broker/proxy_requests.h"

#include <sys/socket.h>

struct address address_of(const union socket_address *address)
{
    struct address result;
    if (address->any.sa_family == AF_INET)
        return address_from_v4(&address->v4.sin_addr);
    memcpy(result.bytes, &address->v6.sin6_addr, sizeof result.bytes);
    return result;
}

uint16_t port_of(const union socket_address *address)
{
    return ntohs(address->v4.sin_port); /* at the same offset in both */
}

bool proxy_request(const struct broker *broker, uint16_t type, const union socket_address *address,
                   int fd)
{
    struct socket_request request = {type, port_of(address)};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request}, .msg_iovlen = 1};
    char answer = 0;
    memcpy(request.address, address_of(address).bytes, sizeof request.address);
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    if (!broker->setup->has_proxy ||
        TEMP_FAILURE_RETRY(sendmsg(BROKER_CONNECTIONS, &message, MSG_NOSIGNAL)) < 0)
        return false;
    /* An answer that stayed unread would pass for the next request's. */
    if (TEMP_FAILURE_RETRY(recv(BROKER_CONNECTIONS, &answer, 1, 0)) < 0 && errno != ECONNRESET)
        broker_fail("hear from the proxy");
    return answer;
}
