/* Children that do what a process with threads cannot: enter other namespaces. */
#ifndef FS_BWRAP_CHILD_H
#define FS_BWRAP_CHILD_H

#include <stddef.h>

#include "lib/error.h"
#include "plugins/fs-bwrap/sandbox.h"

struct child_program {
    char *const *arguments; /* the first is the program's path */
    int errors;             /* becomes its stderr; stdin and stdout are /dev/null */
    const int *kept;        /* the other descriptors that it inherits */
    size_t kept_count;
};

/*
 * Starts a program in a new session and a new user and network namespace, with no environment and
 * every signal blocked. Returns its process id, and a pidfd in *handle.
 */
pid_t child_start(const struct child_program *program, int *handle, struct error *error) MUST_CHECK;
/* Tries all that a launch needs of namespaces, without starting a program. */
int child_probe(struct error *error) MUST_CHECK;
/* Makes the mounts of the standard devices read-only. Reading and writing them still works. */
int child_seal_devices(const struct sandbox *sandbox, struct error *error) MUST_CHECK;
void child_reap(pid_t child);

#endif
