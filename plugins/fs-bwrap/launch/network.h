/* The sandbox's network namespace, and the user namespace that owns it. */
#ifndef FS_BWRAP_NETWORK_H
#define FS_BWRAP_NETWORK_H

#include <pthread.h>
#include <stdbool.h>

#include "lib/error.h"

/* The descriptors start as -1. */
struct network {
    int user_ns;
    int network_ns;
    pthread_t maker;
    bool is_pending;
    int result;
    struct error error;
};

/* Starts to make both. That takes the kernel a millisecond, which planning can use. */
void network_begin(struct network *network);
/* Opens the descriptors, with the loopback interface up. An error says how to mend the machine. */
int network_finish(struct network *network, struct error *error) MUST_CHECK;
void network_close(struct network *network);

/* Tries all that a launch needs of namespaces, without starting a program. */
int network_probe(struct error *error) MUST_CHECK;

#endif
