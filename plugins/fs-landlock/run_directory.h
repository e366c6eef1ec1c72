/* A directory in /tmp for one run: `tmp` is the sandbox's TMPDIR, and `files` has the generated
 * files. */
#ifndef FS_LANDLOCK_RUN_DIRECTORY_H
#define FS_LANDLOCK_RUN_DIRECTORY_H

#include "linux/path_plan/path_plan.h"
#include "plugins/fs-landlock/shared/path_rules.h"

/* Sets *path and *lock, which the caller removes and closes even after a failure. Once the lock is
 * closed, any run may remove the directory. */
int run_directory_make(char **path, int *lock, struct path_rules *rules,
                       struct error *error) MUST_CHECK;
/* For a broker that was killed before it could. NULL is fine. */
void run_directory_remove(const char *path);
/* Writes the generated files, once they are complete. `home` is the sandbox's, or NULL if that is
 * the real one. */
int run_directory_fill(const char *path, const struct path_plan *plan, const char *home,
                       struct path_rules *rules, struct error *error) MUST_CHECK;
/* stat() does not see those files or the private folders at their usual paths, so variables name
 * the real ones. */
int run_directory_adjust_variables(const struct path_plan *plan, const struct path_rules *rules,
                                   struct list *environment) MUST_CHECK;

#endif
