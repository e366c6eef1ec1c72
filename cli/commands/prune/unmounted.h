/* Tells a file on a drive that is not mounted from one that was deleted. */
#ifndef CLI_COMMANDS_PRUNE_UNMOUNTED_H
#define CLI_COMMANDS_PRUNE_UNMOUNTED_H

#include <stdbool.h>

/* For an absolute path that does not exist. It is a guess, and true when in doubt. */
bool may_be_unmounted(const char *missing);

#endif
