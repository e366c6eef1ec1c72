/* The files that the caller finds, and the rules for them. A use that those forbid aborts. */
#ifndef TESTS_FUZZ_BROKER_CALLS_FILES_H
#define TESTS_FUZZ_BROKER_CALLS_FILES_H

#include "plugins/fs-landlock/shared/path_rules.h"

/* Makes them anew if they may have changed. */
void files_reset(void);
void files_add_rules(struct path_rules *rules);
void files_check_read(int fd);
/* Checks what must hold between any two calls. */
void files_check_state(void);

#endif
