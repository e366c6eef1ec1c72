/* Removes what sandboxes have left in /tmp and /dev/shm. No link in it is followed. */
#ifndef FS_LANDLOCK_BROKER_LEFTOVERS_H
#define FS_LANDLOCK_BROKER_LEFTOVERS_H

/* As much of the tree as it can, also where the sandbox has left a directory unreadable. */
void leftovers_remove(const char *path);
/* The directories of this user's runs whose supervisor is gone. */
void leftovers_remove_killed_runs(void);

#endif
