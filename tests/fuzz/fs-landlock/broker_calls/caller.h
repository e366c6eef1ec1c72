/* The process whose calls the broker handles. It is only memory and descriptors of the target. */
#ifndef TESTS_FUZZ_BROKER_CALLS_CALLER_H
#define TESTS_FUZZ_BROKER_CALLS_CALLER_H

#include "lib/base/buffer.h"

#define CALLER_PROC "proc/7"

enum {
    CALLER_ID = 7,
    CALLER_MEMORY = 1 << 16, /* its address, and its size */
    CALLER_DESCRIPTORS = 12,
};

struct caller {
    int proc;
    int directory;
    int fds[CALLER_DESCRIPTORS]; /* -1 for one that is closed */
    size_t used;                 /* of the memory */
    char memory[CALLER_MEMORY];
    unsigned answers; /* to the current call */
};

extern struct caller caller;

/* Copies the bytes and a NUL into its memory. Returns their address, or 0 if they do not fit. */
size_t caller_store(const struct buffer *bytes);
/* Takes over a descriptor. Returns its number in the caller, or -1 with errno. */
int caller_give(int fd);
/* The target's descriptor for one of the caller's, or -1. */
int caller_fd(long number);

#endif
