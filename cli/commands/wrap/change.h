/* What `wrap` or `unwrap` is about to do to one server. */
#ifndef CLI_COMMANDS_WRAP_CHANGE_H
#define CLI_COMMANDS_WRAP_CHANGE_H

#include "cli/commands/wrap/config.h"
#include "cli/edit/policy_edit.h"
#include "cli/policy_draft/draft_entries.h"
#include "cli/profiles/profile_store.h"

/* How a drafted policy starts. The path of the config follows. */
#define POLICY_SOURCE_LINE "# `warden wrap` drafted this from the server's entry in\n#   "

struct wrap_options {
    struct home home;
    char *executable;
    char *policy_directory;
    struct list profiles;
    struct hashmap *accepted; /* the answers of installation_accepts() */
    bool trace;
    bool named; /* the user picked the server by its name */
    bool assumes_yes;
    bool unreviewed; /* a project's file was found, not named, and nobody will be asked */
};

struct change {
    const struct server_entry *server;
    struct list prefix; /* Warden's part of the new command line; empty for `unwrap` */
    struct list flags;  /* grants that depend on the open project, as flags and values */
    char *policy;       /* the text that will apply; NULL for a trace, or a policy of the user's */
    struct text_file stored; /* the policy as it is on disk; its `text` is NULL if there is none */
    struct list notes;       /* lines, already escaped for a terminal */
    struct list entries; /* of struct draft_entry: what the server's entry and profile ask for */
    const struct profile *profile; /* may be NULL */
    char *data_source; /* a file that the server kept in its package, to be copied; may be NULL */
    char *data_target;
    bool approves; /* the grants that its project chose; without a `prefix`, that is all */
    bool wrote_draft;
    bool active;          /* false if the notes are all there is */
    bool unknown_hosts;   /* nothing says where the server connects */
    bool may_grant_hosts; /* now, or once the user answers a question */
};

/* Returns 1 if there is something to do, and 0 if not. Notes may be added either way. */
int change_plan(struct change *change, const struct wrap_options *options,
                struct report *report) MUST_CHECK;
int change_note(struct change *change, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK;
int change_note_each(struct change *change, const struct list *notes) MUST_CHECK;
struct policy_text change_source(const struct change *change, const struct wrap_options *options);
/* Takes the text over. */
void change_set_policy(struct change *change, char *text);
bool change_writes_policy(const struct change *change);
void change_free(struct change *change);

/* Makes the server's traces its policy, or adds their grants to it. Returns as change_plan(). */
int policy_from_traces(struct change *change, const struct wrap_options *options,
                       struct report *report) MUST_CHECK;
/* Sets `entries`, `policy`, `flags` and `unknown_hosts` from the entry and its profile. */
int default_policy_draft(struct change *change, const struct wrap_options *options) MUST_CHECK;
/* Makes `policy` from `entries`. */
int default_policy_format(struct change *change) MUST_CHECK;
/* Adds the paths that `warden run -- WORDS` would show for the sake of that command alone. */
int runtime_paths(const struct server_entry *server, const struct wrap_options *options,
                  const char *const *words, struct list *paths) MUST_CHECK;
/* Adds the host of each URL in the text, as a rule. No other part of a URL is copied. */
int hosts_in_text(const char *text, struct list *hosts) MUST_CHECK;

/* Copies `data_source`, if there is one. A file that is there already stays. */
int package_data_copy(const struct change *change, struct error *error) MUST_CHECK;
/* Writes the policies, a backup and the config, for changes to the servers of one config. */
int changes_apply(const struct list *changes, const struct wrap_options *options, char **backup,
                  struct error *error) MUST_CHECK;

/* Output for the terminal. */
void show_path(struct buffer *out, const struct wrap_options *options, const char *path);
/* The servers of a config, or just the one called `only`, and their states. */
void show_config(struct buffer *out, const struct wrap_options *options,
                 const struct client_config *config, const char *only);
void show_change(struct buffer *out, const struct wrap_options *options,
                 const struct change *change);
/* One JSON object, on a line. */
void show_server_json(struct buffer *out, const struct server_entry *server);
void show_trace_advice(struct buffer *out, const struct list *changes);

#endif
