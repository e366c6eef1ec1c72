/* What passes between fs-landlock and warden-broker, besides the messages of linux/init. */
#ifndef FS_LANDLOCK_SHARED_BROKER_PROTOCOL_H
#define FS_LANDLOCK_SHARED_BROKER_PROTOCOL_H

#include <stdbool.h>

#include "linux/init/protocol.h"
#include "linux/tracer/report.h"

/* The supervisor locks a run's directory with flock(), and then makes the mark in it. */
#define RUN_DIRECTORY_PREFIX "warden-run-"
#define RUN_DIRECTORY_MARK "locked"

/* The broker's descriptors at its start. */
enum {
    BROKER_CHANNEL = 3,
    BROKER_REPORTS,     /* of struct broker_report, each answered with a byte */
    BROKER_CONNECTIONS, /* these three are the other ends of a socket_broker */
    BROKER_DNS,
    BROKER_PAGES,
    BROKER_WORKER,
};

/* And those of warden-file-worker. Its MESSAGE_RULES has the Landlock ABI as its value. */
enum {
    WORKER_CHANNEL = 3,
    WORKER_BROKER,
};

/*
 * The SETUP_FILE, which MESSAGE_RULES follows. After it come strings, each with its NUL: the
 * directory, the program, the run's directory, the arguments and the environment.
 */
struct broker_setup {
    uint64_t data_bytes;      /* RLIMIT_DATA; zero leaves it alone */
    struct rlimit core_limit; /* the caller's */
    sigset_t blocked;
    uint32_t landlock_abi;
    uint32_t argument_count;
    uint32_t variable_count;
    bool has_proxy;
    bool opens_pages;
    bool reports_denials;
    bool reports_lookups;
    bool reports_everything;
};

/* A denial, or in a trace any call with a path. It is untrusted. */
struct broker_report {
    int32_t process;
    /* For the log, if the policy alone does not explain the denial. `reason` may be empty. */
    uint8_t writes;
    uint8_t is_secret;
    uint8_t is_grantable;
    uint8_t was_discarded; /* the call has succeeded, but made no file */
    char reason[256];
    char path[PATH_MAX];
    struct syscall_report call; /* last, since its length varies */
};

#define BROKER_REPORT_HEAD offsetof(struct broker_report, call)

#endif
