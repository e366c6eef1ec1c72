/* The services that Warden hands to a plugin. */
#ifndef WARDEN_HOST_H
#define WARDEN_HOST_H

#include <warden/event.h>
#include <warden/item.h>

/* Results of callbacks and services. */
#define WARDEN_OK 0
#define WARDEN_ERROR (-1)
#define WARDEN_NOT_EXECUTABLE (-2) /* the spawner cannot execute the command: exit 126 */
#define WARDEN_NOT_FOUND (-3)      /* the spawner cannot find the command: exit 127 */

/* Nothing will be launched (`check`, `why`, `doctor`): validate, but create and contact nothing. */
#define WARDEN_RUN_DRY 0x1u
/* `warden trace`: also report what is allowed, as WARDEN_EVENT_DETAIL. */
#define WARDEN_RUN_TRACE 0x2u

/* What is being run. Strings are UTF-8 on Windows, and paths are absolute. */
struct warden_run {
    uint32_t size;
    uint32_t flags; /* WARDEN_RUN_* */
    const char *id;
    const char *server;             /* the policy's name */
    const char *const *command;     /* ends with NULL; may be empty in a dry run */
    const char *const *environment; /* the caller's, as NAME=VALUE; ends with NULL */
    const char *directory;          /* where the command starts */
    const char *home;
    const char *policy_path;      /* with links resolved; NULL without a policy file */
    const char *state_directory;  /* Warden's own; may not exist yet */
    const char *helper_directory; /* the installed helper programs */
    const char *version;          /* Warden's */
};

/* Values of warden_rule.shape. */
#define WARDEN_SHAPE_TEXT 0u
#define WARDEN_SHAPE_NULL 1u /* a key with nothing after it */
#define WARDEN_SHAPE_LIST 2u
#define WARDEN_SHAPE_MAP 3u

/*
 * One entry of the policy. A list gives one rule for each element.
 *
 *   key                                    value
 *   filesystem.read  .write  .deny         an absolute path; a glob in `deny` that starts with
 *                                          two stars stays as written
 *   filesystem.project                     1.1: "read" or "write"
 *   process.nested_sandbox                 1.1: "true"; absent if it is false
 *   network.allow  .deny  .listen          as written
 *   env.allow                              a name or a pattern
 *   env.set                                NAME=VALUE
 *   limits.memory_mb  .processes           a positive decimal number
 *   audit.files                            "opens" or "all"; "off" is there too, already claimed
 *   include                                1.1: an absolute path, of a file whose rules are
 *                                          already among these; it needs no claim
 *   filesystem.default  network.default    "deny": the implied denial of all that is not granted
 *   env.default  process.default
 *   filesystem.secrets                     1.1: "deny": the built-in secrets are masked in a grant,
 *                                          and auto-executed files are read-only
 *
 * 1.1: a key that the defaults file lists under `key_plugins` gives one rule, whatever its shape.
 * Each value inside it is a rule too, with a `key` such as "mcp.tools.allow", and must be claimed.
 * Read them with host->member() and the four services after it. `value` is "" unless it is text.
 */
struct warden_rule {
    uint32_t size;
    uint32_t reserved;
    const char *key;
    const char *value;
    const char *text;   /* the value as the user wrote it */
    const char *origin; /* for people: "policy.yaml:7:5", "--read" or "default" */

    /* 1.1, for the keys of `key_plugins` and what is inside them. Otherwise zero. */
    const char *name;      /* its key in the map that holds it, dots and all; NULL in a list */
    const char *directory; /* where a relative path in it starts */
    uint64_t shape;        /* WARDEN_SHAPE_* */
};

/*
 * 1.1: a stdio filter's four streams. They are blocking and not inherited, and are the filter's to
 * close. The first two may be a file or a terminal, and share their flags with Warden's caller.
 */
struct warden_streams {
    uint32_t size; /* the filter sets it */
    uint32_t reserved;
    warden_handle from_client;
    warden_handle to_client;
    warden_handle from_command;
    warden_handle to_command;
};

/* 1.1: what a grant would open, beyond an ordinary folder or host. */
#define WARDEN_RISK_SECRET 0x1u        /* it is a secret, or lies in one */
#define WARDEN_RISK_AUTO_EXECUTED 0x2u /* a write grant of what runs outside the sandbox */
#define WARDEN_RISK_WAY_OUT 0x4u       /* a socket, a pipe, a device or the system's own files */
#define WARDEN_RISK_OWN_FILES 0x8u     /* Warden's state, settings or programs, or the policy */
#define WARDEN_RISK_LINK 0x10u         /* it is reached through a link, so it is not what it says */
#define WARDEN_RISK_DENIED 0x20u       /* a `deny` rule covers it */
#define WARDEN_RISK_HOME 0x40u         /* the home, or a directory above it */
#define WARDEN_RISK_CONTAINS 0x80u     /* a known secret, auto-executed or own file lies below it */
#define WARDEN_RISK_PATTERN 0x100u     /* it stands for many hosts, as a wildcard or a range */
#define WARDEN_RISK_LINK_LOCAL 0x200u  /* such an address, as of a cloud's metadata service */
#define WARDEN_RISK_LOCAL 0x400u       /* localhost, or any other address that is not public */

/* Values of warden_change.flags. */
#define WARDEN_CHANGE_REVOKE 0x1u  /* remove the rules; without it they are added */
#define WARDEN_CHANGE_SAVE 0x2u    /* also in the policy file, and in its other runs */
#define WARDEN_CHANGE_PREVIEW 0x4u /* only check: nothing is changed or recorded */

/* 1.1: see host->change(). */
struct warden_change {
    uint32_t size;  /* the caller sets it */
    uint32_t flags; /* WARDEN_CHANGE_* */
    /*
     * Each is filesystem.read, filesystem.write, network.allow, or filesystem.project_root: a
     * directory that gets what filesystem.project gives. Ends with NULL. Each has a value.
     */
    const char *const *keys;
    const char *const *values;
    uint32_t refused_risks; /* WARDEN_RISK_*: refuse the change if it has one of these */

    /* The host fills in the rest, after a refusal too. */
    uint32_t risks; /* WARDEN_RISK_*, of all the rules together */
    uint32_t count; /* how many rules change; one that the run already has is left out */
    uint32_t reserved;
    const char *message; /* the reasons for a refusal, or else notices; valid until the next call */
};

/* A registration with the supervisor's loop. */
struct warden_watch;

/*
 * Each plugin instance has its own table. The table and all that it returns stay valid until the
 * plugin's `close` has returned. Call a service on the supervisor's thread, unless it says "any
 * thread".
 */
struct warden_host {
    uint32_t size; /* see WARDEN_HAS */
    uint16_t abi_major;
    uint16_t abi_minor;
    const struct warden_run *run;

    /* The `index`th rule with this key, in the policy's order; NULL past the last. */
    const struct warden_rule *(*rule)(const struct warden_host *host, const char *key,
                                      size_t index);
    /* Promises to enforce the rule. A rule that no required plugin claims refuses the launch. */
    void (*claim)(const struct warden_host *host, const struct warden_rule *rule);
    /*
     * The `index`th value of one of this plugin's `options`; NULL past the last. Nested names are
     * joined with dots. One that the plugin has not asked for by the end of `plan` is an error.
     */
    const struct warden_rule *(*option)(const struct warden_host *host, const char *name,
                                        size_t index);

    /*
     * Says why the current callback fails, at the position of `rule` unless that is NULL. Call it
     * again for each further problem. Returns WARDEN_ERROR. Any thread.
     */
    int (*error)(const struct warden_host *host, const struct warden_rule *rule,
                 const char *message);
    /* Tells the user on stderr, and goes on. `rule` may be NULL. Any thread. */
    void (*notice)(const struct warden_host *host, const struct warden_rule *rule,
                   const char *message);
    /*
     * Reports that the plugin can no longer do its job. If it is required, the sandbox is killed
     * or never released. Any thread.
     */
    void (*fail)(const struct warden_host *host, const char *message);
    /*
     * Publishes an event, which is copied. On a plugin's own thread this waits while a required
     * sink is behind. WARDEN_ERROR means that the run is being stopped, or that the event was
     * malformed, which fails the plugin. Any thread.
     */
    int (*emit)(const struct warden_host *host, const struct warden_event *event);

    /* Adds an item to the launch plan. It is not copied: keep it unchanged until `close`. */
    int (*add)(const struct warden_host *host, const struct warden_item *item);
    /* The `index`th item of this type, which the caller hereby honours; NULL past the last. */
    const struct warden_item *(*take)(const struct warden_host *host, const char *type,
                                      size_t index);

    /*
     * Calls `callback` on the supervisor's thread whenever the descriptor is readable, or once when
     * a Windows handle other than a message pipe is signalled. NULL on failure.
     */
    struct warden_watch *(*watch)(const struct warden_host *host, warden_handle handle,
                                  void (*callback)(void *context), void *context);
    /* Calls `callback` on the supervisor's thread at this interval. NULL on failure. */
    struct warden_watch *(*timer)(const struct warden_host *host, uint32_t milliseconds,
                                  void (*callback)(void *context), void *context);
    /* Ends a watch or a timer, also from its own callback. The rest end before any `close`. */
    void (*cancel)(const struct warden_host *host, struct warden_watch *watch);

    /* The spawner reports that the command has ended: with its exit code, or 128 + the signal. */
    void (*exited)(const struct warden_host *host, int32_t status);

    /*
     * 1.1: read a nested rule, in `open` or `plan`. Each claims the rule that it is given. If that
     * has the wrong shape, it calls `error` and finds nothing. A NULL rule holds nothing, so calls
     * can be chained. A key that nobody has asked for is reported, with the nearest that was.
     */
    /* The value of `name` in a map; NULL if it is absent. */
    const struct warden_rule *(*member)(const struct warden_host *host,
                                        const struct warden_rule *map, const char *name);
    /* The `index`th value of a map whose keys the user chooses; NULL past the last. */
    const struct warden_rule *(*member_at)(const struct warden_host *host,
                                           const struct warden_rule *map, size_t index);
    /* The `index`th element of a list; NULL past the last. Lone text is a list of one. */
    const struct warden_rule *(*element)(const struct warden_host *host,
                                         const struct warden_rule *list, size_t index);
    /* A single value; NULL if there is none. */
    const char *(*text)(const struct warden_host *host, const struct warden_rule *rule);
    /* 1 for true and 0 for false; `fallback` if there is neither. */
    int (*boolean)(const struct warden_host *host, const struct warden_rule *rule, int fallback);

    /*
     * 1.1: puts a WARDEN_KIND_STDIO plugin between the client and the command. Call it once, in
     * `plan`. Filters form a chain, with the first nearest to the client. In a dry run the streams
     * are -1. Read nothing before `attach`.
     */
    int (*filter_stdio)(const struct warden_host *host, struct warden_streams *streams);
    /*
     * The filter has passed on all of the command's output, and closed `to_client`. Once the
     * command has ended the run waits for this, with watches and timers running. Any thread.
     */
    void (*filter_done)(const struct warden_host *host);

    /*
     * 1.1: grants or revokes in this run, on the user's word, and returns once that is in force.
     * Either all the rules change or none does. A refusal is WARDEN_ERROR, and fails no plugin.
     * Call it from a watch or a timer, while the command runs.
     */
    int (*change)(const struct warden_host *host, struct warden_change *change);
};

/* Whether a struct from the other side of the ABI is new enough to have `member`. */
#define WARDEN_HAS(type, pointer, member) \
    ((pointer)->size >= offsetof(type, member) + sizeof((pointer)->member))

#endif
