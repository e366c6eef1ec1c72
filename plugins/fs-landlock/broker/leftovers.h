/* Removes what sandboxes have left in /tmp and /dev/shm. No link in it is followed. */
#ifndef FS_LANDLOCK_BROKER_LEFTOVERS_H
#define FS_LANDLOCK_BROKER_LEFTOVERS_H

/* As much of the tree as it can, also where the sandbox has left a directory unreadable. */
void leftovers_remove(const char *path);
/* The same for this run's directory. If that is interrupted, a later run finishes it. */
void leftovers_remove_own_run(const char *path);
/* The directories in `parent` of this user's runs whose supervisor is gone, for up to a second. */
void leftovers_remove_killed_runs(const char *parent);

#endif
