/* The state of warden-broker, and one call of the sandbox that waits for it. */
#ifndef FS_LANDLOCK_BROKER_BROKER_H
#define FS_LANDLOCK_BROKER_BROKER_H

#include <limits.h>

#include "linux/tracer/syscall_arguments.h"
#include "plugins/fs-landlock/broker/startup.h"
#include "plugins/fs-landlock/shared/broker_protocol.h"
#include "plugins/fs-landlock/shared/path_rules.h"

struct broker {
    const struct broker_setup *setup;
    struct path_rules rules;
    const char *run_directory;
    int proc;
    int listener; /* of seccomp notifications */
    struct {
        dev_t device;
        ino_t inode;
        int mode; /* O_RDONLY, O_WRONLY or O_RDWR */
    } streams[3];
    /* The last path of this call that led nowhere, and the length of it up to the missing name. */
    char missing[2 * PATH_MAX];
    size_t missing_length;
    bool has_devices;                /* the policy grants one */
    struct hashmap own_files;        /* see own_files.h */
    struct hashmap own_masked_files; /* see own_masked_files.h */
    struct list git_writes;          /* see git_files.h */
    bool has_edited_index;           /* see git_index_copy.h */
    uint16_t redirect_port;          /* published for a sign-in */
    struct list sockets;             /* of struct socket_copy */
    struct list blocked;             /* of struct blocked_call */
};

struct call;

/* A handler returns the call's result, minus an errno, or one of these. */
#define CALL_ANSWERED LONG_MIN
/* Only for a decision that rests on registers alone: memory can change before the kernel reads it.
 */
#define CALL_CONTINUES (LONG_MIN + 1)

/* Arguments are counted from 1, so that 0 can mean "none". */
struct call_entry {
    int number;
    long (*handle)(struct call *call);
    uint8_t directory; /* a descriptor; without `path`, the file itself */
    uint8_t path;
    uint8_t flags;
    uint8_t value; /* the first of the call's other arguments */
    int fixed_flags;
};

struct call {
    struct broker *broker;
    const struct call_entry *entry;
    uint64_t id;
    struct tracee tracee;
    struct raw_syscall raw;
};

static inline int call_int(const struct call *call, unsigned index)
{
    return (int)call->raw.arguments[index];
}

static inline int call_flags(const struct call *call)
{
    return call_int(call, call->entry->flags) | call->entry->fixed_flags;
}

static inline uint64_t call_value(const struct call *call, unsigned offset)
{
    return call->raw.arguments[call->entry->value + offset];
}

/* The result of one of the broker's own calls, as a handler returns it. */
static inline long result_of(long result)
{
    return result < 0 ? -errno : result;
}

#endif
