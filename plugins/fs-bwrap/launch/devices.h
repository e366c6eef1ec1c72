/*
 * The sandbox's /dev. Bubblewrap's own would take it longer than all its other mounts, so it makes
 * an empty one. These functions run in children that have joined a namespace.
 */
#ifndef FS_BWRAP_DEVICES_H
#define FS_BWRAP_DEVICES_H

#include "lib/cleanup.h"

enum {
    DEVICE_COUNT = 6
};

/* Among the host's mounts: makes a mount for each device, attached nowhere. */
int devices_copy(int trees[DEVICE_COUNT]) MUST_CHECK;
/* Among the sandbox's: attaches them, and adds the terminals and the usual links. */
int devices_install(const int trees[DEVICE_COUNT]) MUST_CHECK;

#endif
