/*
 * Finds the stopped calls that the supervisor need not hear of, which spares them two switches
 * between processes. Init sees the same files as the caller.
 */
#ifndef LINUX_TRACER_TRIAGE_H
#define LINUX_TRACER_TRIAGE_H

#include "linux/tracer/syscall_arguments.h"

enum triage {
    TRIAGE_REPORT,
    TRIAGE_RUN,    /* it is no denial, and can make no name */
    TRIAGE_EEXIST, /* it must fail without running, or a second thread could change its path */
};

enum triage triage_call(struct tracee tracee, const struct syscall_report *report,
                        enum trace_level level);

#endif
