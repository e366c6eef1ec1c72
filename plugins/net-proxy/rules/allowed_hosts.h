/* The policy's network rules, and every decision that follows from them. No lookups, no sockets. */
#ifndef NET_PROXY_RULES_ALLOWED_HOSTS_H
#define NET_PROXY_RULES_ALLOWED_HOSTS_H

#include <warden/host.h>

#include "lib/base/hashmap.h"
#include "lib/base/list.h"
#include "lib/net/hostname.h"

struct host_rule {
    const struct warden_rule *source;
    struct hostname host;
    const struct host_rule *next; /* another rule for the same hosts, on another port */
};

/* A decision costs one hash lookup for each label of a name, or for each prefix length in use. */
struct host_rule_list {
    struct list rules; /* of struct host_rule, in the policy's order */
    struct hashmap index;
    bool has_prefix[ADDRESS_BITS + 1];
};

/* Zero grants nothing. */
struct host_rules {
    struct host_rule_list allow;
    struct host_rule_list deny;
    struct host_rule_list listen; /* each as localhost:PORT */
    struct list revoked;          /* of struct host_rule: a connection may still point to one */
};

#define REASON_SIZE 640

struct host_decision {
    bool allowed;
    const struct host_rule *rule;   /* NULL where no rule matched */
    char reason[REASON_SIZE];       /* for people */
    char grant[HOSTNAME_TEXT_SIZE]; /* the entry of network.allow that lifts a denial, or "" */
};

/* Adds a rule of network.allow, network.deny or network.listen. */
int host_rules_add(struct host_rules *rules, const struct warden_rule *source,
                   struct error *error) MUST_CHECK;
/* Takes out each rule of network.allow that has this value. */
int host_rules_revoke(struct host_rules *rules, const char *value, struct error *error) MUST_CHECK;
/* The source of a revoked rule that equals this one, or NULL. Adding that again takes no memory. */
const struct warden_rule *host_rules_find_revoked(const struct host_rules *rules,
                                                  const struct warden_rule *wanted);
void host_rules_free(struct host_rules *rules);
/* The first rule that publishes this port, or NULL. */
const struct host_rule *host_rules_find_listen(const struct host_rules *rules, uint16_t port);

/* Whether the sandbox may reach a name or an address. Without a port: whether it may on any. */
bool host_rules_check(const struct host_rules *rules, const struct hostname *target,
                      struct host_decision *decision);
/* Whether a name that `granted_by` allows may be reached at an address that it resolved to. */
bool host_rules_check_resolved(const struct host_rules *rules, const struct host_rule *granted_by,
                               const struct hostname *resolved, struct host_decision *decision);

/* The text by which a policy and the log know a host: 127.0.0.1 and ::1 are "localhost". */
const char *host_display_name(const struct hostname *host, char text[HOSTNAME_TEXT_SIZE]);
/* "network.allow: example.com (policy.yaml:3:5)". Returns `text`. */
const char *host_rule_describe(const struct host_rule *rule, char text[REASON_SIZE]);

#endif
