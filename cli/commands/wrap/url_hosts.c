/* Finds the hosts of URLs in arguments and variables, without copying passwords. */
#include "cli/commands/wrap/change.h"

#include "lib/base/text.h"
#include "lib/net/hostname.h"

#define SCHEME "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+"

static int add_rule(const struct hostname *host, struct list *hosts)
{
    char rule[HOSTNAME_TEXT_SIZE];
    hostname_format(host, rule);
    return list_has_text(hosts, rule) ? 0 : list_add_text(hosts, rule);
}

/* The driver looks up its servers, and accepts only those in the domain of the name. */
static int add_srv_targets(const struct hostname *host, struct list *hosts)
{
    if (host->kind != HOSTNAME_DOMAIN || !text_match("*.*.*.*", host->name, false))
        return 0;
    struct hostname targets = {.kind = HOSTNAME_WILDCARD, .port = host->port};
    const char *domain = strchr(host->name, '.') + 1;
    memcpy(targets.name, domain, strlen(domain) + 1);
    return add_rule(&targets, hosts);
}

/* A bare "localhost" would open every service of this machine, so it gets its scheme's port. */
static int add_host(const char *url, const char *start, size_t length, struct list *hosts)
{
    struct hostname host;
    struct error error;
    cleanup_free char *text = text_slice(start, length);
    if (!text)
        return -1;
    if (hostname_parse(text, &host, &error) < 0)
        return 0;
    if (!host.port && (host.kind == HOSTNAME_ADDRESS || hostname_is_localhost(&host)))
        host.port = hostname_default_port(url);
    if (!host.port && hostname_is_localhost(&host))
        return 0;
    if (add_rule(&host, hosts) < 0)
        return -1;
    return text_after(url, "mongodb+srv://") ? add_srv_targets(&host, hosts) : 0;
}

/*
 * Where the host starts. An unescaped '/', '?' or '#' in a password makes its first part look like
 * a host, so in that case the result is NULL, and nothing of a password is copied.
 */
static const char *skip_user(const char *authority)
{
    size_t length = strcspn(authority, "/?#");
    const char *last = strrchr(authority, '@');
    const char *colon = memchr(authority, ':', length);
    if (!last)
        return authority;
    if (last < authority + length)
        return last + 1;
    const char *inner = memchr(authority, '@', length);
    if (!colon || (last[-1] == '/' && !inner))
        return inner ? NULL : authority;
    bool is_port = colon + 1 + strspn(colon + 1, "0123456789") == authority + length;
    return is_port || inner ? NULL : last + 1;
}

/* Database URLs may list several hosts. */
static int add_url(const char *url, struct list *hosts)
{
    const char *next = skip_user(strstr(url, "://") + strlen("://"));
    while (next) {
        size_t length = strcspn(next, ",/?#;)");
        if (add_host(url, next, length, hosts) < 0)
            return -1;
        next = next[length] == ',' ? next + length + 1 : NULL;
    }
    return 0;
}

/* A password with a space or a quote in it: an '@' is still to come, and no other URL before it. */
static bool stops_in_password(const char *url, const char *rest)
{
    const char *authority = strstr(url, "://") + strlen("://");
    size_t before = strcspn(rest, "@/");
    return rest[before] == '@' && strchr(authority, ':') && !strchr(authority, '/');
}

int hosts_in_text(const char *text, struct list *hosts)
{
    for (const char *mark = strstr(text, "://"); mark; mark = strstr(text, "://")) {
        const char *start = mark;
        while (start > text && strchr(SCHEME, start[-1]))
            start--;
        const char *end = mark + strcspn(mark, " \t\r\n\"");
        const char *another = strstr(mark, ",http");
        text = another && another < end ? another : end;
        cleanup_free char *url = text_slice(start, (size_t)(text - start) - (text[-1] == '\''));
        if (!url)
            return -1;
        if (start < mark && !text_after(url, "file:") && !stops_in_password(url, text) &&
            add_url(url, hosts) < 0)
            return -1;
    }
    return 0;
}
