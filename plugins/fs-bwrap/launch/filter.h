/* The system calls that no process of the sandbox may make. */
#ifndef FS_BWRAP_FILTER_H
#define FS_BWRAP_FILTER_H

#include "lib/buffer.h"
#include "lib/error.h"

/* Appends the BPF program, which covers every system call ABI of this machine. */
int filter_build(struct buffer *program, struct error *error) MUST_CHECK;

#endif
