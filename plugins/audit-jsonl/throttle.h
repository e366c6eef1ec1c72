/* Slows a run that floods the log, so that it cannot quickly push out the records of others. */
#ifndef AUDIT_JSONL_THROTTLE_H
#define AUDIT_JSONL_THROTTLE_H

#include <stddef.h>
#include <stdint.h>

enum {
    THROTTLE_BURST = 64 * 1024 * 1024, /* bytes that pass at full speed */
    THROTTLE_RATE = 64 * 1024          /* bytes a second after that; the burst refills as fast */
};

/* Zero has the whole burst left. */
struct throttle {
    int64_t paid_until; /* when all that was written would have passed at THROTTLE_RATE */
};

/* Counts `bytes` at the time `now`, in microseconds. Returns the milliseconds to wait. */
uint32_t throttle_charge(struct throttle *throttle, size_t bytes, int64_t now);

#endif
