/* Finds the private folders and the pins of servers that are gone. */
#ifndef CLI_COMMANDS_PRUNE_GONE_SERVERS_H
#define CLI_COMMANDS_PRUNE_GONE_SERVERS_H

#include "core/base/report.h"
#include "lib/base/list.h"

struct gone_server {
    char *directory;
    char *policy;
    const char *why;
};

struct gone_servers {
    struct list servers; /* of struct gone_server */
    size_t unrecorded;   /* directories that do not say whose they are */
    size_t unmounted;    /* those whose policy or entry may be on a drive that is not mounted */
};

/* Fails if it cannot tell which servers are in use. */
int gone_servers_find(struct gone_servers *gone, const char *state_directory,
                      struct report *problems) MUST_CHECK;
void gone_servers_free(struct gone_servers *gone);

#endif
