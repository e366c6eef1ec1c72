#include "plugins/audit-jsonl/throttle.h"

static int64_t microseconds_for(int64_t bytes)
{
    return bytes * 1000000 / THROTTLE_RATE;
}

uint32_t throttle_charge(struct throttle *throttle, size_t bytes, int64_t now)
{
    if (throttle->paid_until < now)
        throttle->paid_until = now;
    throttle->paid_until += microseconds_for((int64_t)bytes);
    int64_t debt = throttle->paid_until - now - microseconds_for(THROTTLE_BURST);
    return debt > 0 ? (uint32_t)(debt / 1000) : 0;
}
