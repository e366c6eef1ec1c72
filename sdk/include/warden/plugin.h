/*
 * The Warden plugin ABI. This is the one header that a plugin includes; see warden-plugin(7).
 *
 * Growth rule: within a major version, structs grow only at the end, and no signature, offset or
 * constant changes. Each struct that can grow starts with its size. Members past that size count
 * as zero, and zero always means "as before".
 */
#ifndef WARDEN_PLUGIN_H
#define WARDEN_PLUGIN_H

#include <warden/host.h>

#define WARDEN_ABI_MAJOR 1
#define WARDEN_ABI_MINOR 1

/* Values of warden_plugin.kind. */
#define WARDEN_KIND_FILESYSTEM 1u
#define WARDEN_KIND_NETWORK 2u
#define WARDEN_KIND_ENVIRONMENT 3u
#define WARDEN_KIND_AUDIT 4u
#define WARDEN_KIND_STDIO 5u /* 1.1: may call host->filter_stdio() */

/* What the spawner's `signal` is asked to do. The numbers are the ABI's own, not the system's. */
#define WARDEN_SIGNAL_HANGUP 1u
#define WARDEN_SIGNAL_INTERRUPT 2u
#define WARDEN_SIGNAL_QUIT 3u
#define WARDEN_SIGNAL_TERMINATE 4u
#define WARDEN_SIGNAL_USER1 5u
#define WARDEN_SIGNAL_USER2 6u
#define WARDEN_SIGNAL_RESIZE 7u
#define WARDEN_SIGNAL_SUSPEND 8u        /* stop every process of the sandbox */
#define WARDEN_SIGNAL_RESUME 9u         /* and let them go on */
#define WARDEN_SIGNAL_TERMINATE_ALL 10u /* ask every process to end */
#define WARDEN_SIGNAL_KILL 11u          /* end every process, and return when none is left */

/*
 * Values of warden_question.topic. A plugin answers by emitting events, which go to the asking
 * command and not to the log. It stays silent on a topic or a type that is not its own.
 */
/* After `plan`: one event for each thing that the sandbox would get or be kept from. */
#define WARDEN_ASK_GRANTS 1u
/* After `plan`: one event with the verdict that this access would meet in a real run. */
#define WARDEN_ASK_ACCESS 2u
/*
 * After `open`: one "plugin" event for each feature of the machine that the plugin needs. `action`
 * names the feature, `resource` says what was found, and a denial's `reason` says how to fix it.
 */
#define WARDEN_ASK_MACHINE 3u

struct warden_question {
    uint32_t size;
    uint32_t topic;
    /* For WARDEN_ASK_ACCESS, as in an event. */
    const char *type;
    const char *action;
    const char *resource;
};

/* 1.1: a text field that a plugin adds to another's event, such as the tool call behind it. */
struct warden_annotation {
    uint32_t size;
    uint32_t reserved;
    const char *name; /* a constant; NULL adds nothing */
    char text[256];
};

/* 1.1: a change to the rules of a running sandbox. Its rules stay valid until `close`. */
struct warden_update {
    uint32_t size;
    uint32_t risks; /* `check_update` adds the WARDEN_RISK_* of the added rules */
    const struct warden_rule *const *added; /* ends with NULL, like the next */
    const struct warden_rule *const *removed;
};

/*
 * The descriptor. Any callback but `open` may be NULL. A callback returns WARDEN_OK, or the result
 * of host->error(). All run on the supervisor's thread, except `record`, `flush` and `observe`.
 *
 * Each phase visits the sinks, then the other plugins in the policy's order, then the spawner. One
 * file may be opened several times in a process, so keep all state behind `state`. A file that
 * was loaded is never unloaded.
 */
struct warden_plugin {
    uint32_t size;      /* sizeof(struct warden_plugin) */
    uint16_t abi_major; /* WARDEN_ABI_MAJOR */
    uint16_t abi_minor; /* WARDEN_ABI_MINOR, as built */
    uint32_t kind;      /* WARDEN_KIND_* */
    uint32_t reserved;  /* zero */
    const char *name;   /* the file's name without its suffix: a-z, 0-9, '-' and '_' */
    const char *version;
    const char *summary; /* one line */

    /* Makes an instance. If it fails after setting *state, `close` is still called. */
    int (*open)(const struct warden_host *host, void **state);
    /* Frees the instance, ends its threads and undoes its changes. Runs in reverse order. */
    void (*close)(void *state);

    /* Sinks, on a thread of their own: stores one record. Records arrive in order. */
    int (*record)(void *state, const struct warden_record *record);
    /*
     * Sinks, on that thread: writes out what `record` has buffered. Called when no record is
     * waiting, so also before the command is released and before `close`.
     */
    int (*flush)(void *state);

    /* Claims rules and adds items. Changes nothing outside the process. */
    int (*plan)(void *state);
    /* Acquires what the launch needs. */
    int (*prepare)(void *state);
    /* Exactly one plugin has this: it makes the sandbox, with the command held back. */
    int (*spawn)(void *state);
    /* Connects to the held sandbox. */
    int (*attach)(void *state);
    /* The spawner: verifies the sandbox and starts the command. No other program runs after it. */
    int (*release)(void *state);
    /* The spawner: carries out a WARDEN_SIGNAL_*. KILL may come at any time after `spawn`. */
    int (*signal)(void *state, uint32_t signal);
    /*
     * The sandbox is gone: emit what is left to report. Runs in reverse order, after a refusal too,
     * and before the run's last record is made. Nothing may be emitted once it has returned.
     */
    void (*detach)(void *state);

    /* Answers `warden check`, `why` and `doctor`. */
    int (*answer)(void *state, const struct warden_question *question);

    /*
     * 1.1: sees each event of a run before it is recorded, from `spawn` to the last record,
     * and may fill in `annotation` if no other plugin has. It runs on the thread that emits, one
     * call at a time. It must be quick, and must call no service. Not for sinks.
     */
    void (*observe)(void *state, const struct warden_event *event,
                    struct warden_annotation *annotation);

    /*
     * 1.1: an enforcer has both or neither. During both, host->rule() gives the new rules, and
     * host->notice() goes to whoever asked for the change.
     */
    /*
     * Claims each added or removed rule that it can change now, and changes nothing. An error
     * refuses the change, and the run goes on. So does a rule that nobody claims.
     */
    int (*check_update)(void *state, struct warden_update *update);
    /* None refused, and it is on record. Returns once it is in force. An error ends the run. */
    int (*apply_update)(void *state, const struct warden_update *update);
};

#ifdef _WIN32
#define WARDEN_EXPORT __declspec(dllexport)
#else
#define WARDEN_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A plugin's only export. It returns a constant, and does nothing else. */
WARDEN_EXPORT const struct warden_plugin *warden_plugin_v1(void);

#ifdef __cplusplus
}
#endif

#endif
