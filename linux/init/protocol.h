/* The messages between the supervisor and the sandbox's init, over SOCK_SEQPACKET. */
#ifndef LINUX_INIT_PROTOCOL_H
#define LINUX_INIT_PROTOCOL_H

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/types.h>

#define PROTOCOL_VERSION 3
/* The exit status of init, or of its child before the command, after a message on stderr. */
#define INIT_FAILED 125

enum message_type {
    /* To init. */
    MESSAGE_SETUP = 1, /* value: PROTOCOL_VERSION; carries the SETUP_* descriptors */
    MESSAGE_CONFINE,   /* the root and the cgroup are final, so the command's process can be made */
    MESSAGE_START,
    MESSAGE_SIGNAL_COMMAND, /* value: the signal, for these three */
    MESSAGE_SIGNAL_GROUP,
    MESSAGE_SIGNAL_ALL,
    /* From init. */
    MESSAGE_READY,       /* carries the READY_* descriptors */
    MESSAGE_CONFINED,    /* carries the CONFINED_* sockets; value: why ptrace failed, or 0 */
    MESSAGE_EXEC_FAILED, /* value: errno */
    MESSAGE_EXITED,      /* value: the exit code, or 128 + the signal; init alone is left */
    /* On the tracer's sockets; see linux/tracer/report.h. */
    MESSAGE_RESUME,
    MESSAGE_DESCRIBE, /* value: a thread, for these two */
    MESSAGE_IDENTIFY,
    /* To warden-broker alone. */
    MESSAGE_RULES,   /* carries a file of path rules, in place of the earlier ones */
    MESSAGE_PUBLISH, /* value: a further port that the host may connect to, or 0 */
};

enum {
    SETUP_STDIN,
    SETUP_STDOUT,
    SETUP_STDERR,
    SETUP_FILE, /* holds a struct setup */
    SETUP_COUNT
};

enum {
    READY_PROCESS, /* a pidfd */
    READY_MOUNTS,
    READY_ROOT,
    READY_COUNT
};

enum {
    CONFINED_STOPS,
    CONFINED_QUERIES,
    CONFINED_COUNT
};

#define MESSAGE_MAX_FDS 4

struct message {
    int32_t type;
    int32_t value;
    int fds[MESSAGE_MAX_FDS];
    size_t fd_count;
    pid_t sender; /* where the receiving socket has SO_PASSCRED */
};

/*
 * Followed by the file audit's BPF instructions, by the filter's, and by strings that each end with
 * a NUL: the directory, the program, the arguments and the environment.
 */
struct setup {
    uint64_t data_bytes; /* limits; zero leaves one alone */
    uint64_t processes;
    uint64_t open_files;
    struct rlimit core_limit; /* the caller's */
    sigset_t blocked;
    uint32_t filter_bytes;
    uint32_t audit_filter_bytes;
    uint32_t trace_level; /* the one that those instructions are for */
    uint32_t argument_count;
    uint32_t variable_count;
};

static inline char *take_string(char **cursor)
{
    char *string = *cursor;
    *cursor += strlen(string) + 1;
    return string;
}

/* An array that ends with NULL; NULL if memory runs out. */
static inline char **take_strings(char **cursor, size_t count)
{
    char **strings = calloc(count + 1, sizeof *strings);
    for (size_t i = 0; strings && i < count; i++)
        strings[i] = take_string(cursor);
    return strings;
}

#define cleanup_message __attribute__((cleanup(message_close)))

/* Both return -1 with errno on failure; that is EPIPE once the other side has gone. */
int message_send(int channel, const struct message *message);
int message_receive(int channel, struct message *message);
/* Closes the descriptors that came with it, except those that were set to -1. */
void message_close(struct message *message);

#endif
