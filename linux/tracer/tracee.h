/* Reads the memory and the /proc files of a thread of the sandbox. All of it is untrusted. */
#ifndef LINUX_TRACER_TRACEE_H
#define LINUX_TRACER_TRACEE_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/base/cleanup.h"

struct tracee {
    int proc; /* the sandbox's /proc. A path from "/" could wait for the FUSE root, and so for us */
    pid_t thread;
};

int tracee_read(struct tracee tracee, uint64_t address, void *bytes, size_t length) MUST_CHECK;
int tracee_write(struct tracee tracee, uint64_t address, const void *bytes,
                 size_t length) MUST_CHECK;
int tracee_read_path(struct tracee tracee, uint64_t address, char path[PATH_MAX]) MUST_CHECK;
/* The path of a directory descriptor, or of AT_FDCWD. */
int tracee_directory(struct tracee tracee, int fd, char path[PATH_MAX]) MUST_CHECK;
/* Its root directory, with O_PATH. Opening it makes no request to a file system. */
int tracee_open_root(struct tracee tracee) MUST_CHECK;
/* Reads the start of a file such as "status", and ends it with a NUL. */
int tracee_read_proc(struct tracee tracee, const char *name, char *text, size_t size) MUST_CHECK;
/* A number from its status, such as "Tgid"; 0 if there is none. */
uint64_t tracee_status(struct tracee tracee, const char *field, int base);

#endif
