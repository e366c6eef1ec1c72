/* What the container may do with each path. The rules are planned without side effects. */
#ifndef WIN_APPCONTAINER_WINDOWS_PATH_RULES_H
#define WIN_APPCONTAINER_WINDOWS_PATH_RULES_H

#include "lib/plugin/plugin_support.h"
#include "lib/plugin/windows/file_verdict.h"

/* A format, for the directory of a program that the user cannot open to the container. */
#define RUNTIME_REMEDY \
    "an administrator can run once: icacls \"%s\" /grant \"*S-1-15-2-1:(OI)(CI)RX\""

enum path_rule_kind {
    /* These open a tree. Where they overlap, a later kind counts first, then the longest path. */
    PATH_RULE_RUNTIME,
    PATH_RULE_GRANT,
    PATH_RULE_COPY, /* of a runtime, in Warden's state */
    PATH_RULE_PRIVATE,
    /* These mask a part of one. */
    PATH_RULE_PROTECT,
    PATH_RULE_HIDE,
    PATH_RULE_DENY
};

struct path_rule {
    enum path_rule_kind kind;
    enum access_level level;
    const char *path; /* with no link in it; for a mask it may be a glob */
    const char *reason;
    bool missing;   /* a directory that is still to be made */
    bool is_public; /* a runtime that every AppContainer may read, so its lists are left alone */
};

struct path_rules {
    const struct warden_host *host;
    char *home;
    char *system;        /* the Windows directory, whose lists no runtime needs changed */
    char *listed;        /* a directory whose names cmd.exe must see; may be NULL */
    struct list exposed; /* of struct path_rule: those that open a tree */
    struct list masks;   /* of struct path_rule */
};

/* Claims the filesystem rules, and takes the path items. */
int path_rules_plan(struct path_rules *rules) MUST_CHECK;
/* Copies the strings. NULL when memory ran out. */
struct path_rule *path_rules_add(struct path_rules *rules, struct path_rule path_rule) MUST_CHECK;
/* Adds a runtime rule, if the path exists and no link that a sandbox could plant leads to it. */
int path_rules_add_runtime(struct path_rules *rules, const char *path,
                           const char *reason) MUST_CHECK;
/* Resolves the links in as much of a clean path as exists. */
char *resolve_existing_prefix(const char *path) MUST_CHECK;
/* As path_below() from the rule's path, but a rule above the user's AppData leaves that out. */
const char *path_rule_below(const struct path_rules *rules, const struct path_rule *path_rule,
                            const char *path);
/* The rule that opens a clean path, whatever masks it; NULL if none does. */
const struct path_rule *path_rules_find(const struct path_rules *rules, const char *path);
/* How much of a clean path lies above its first `.git`: all of it, if it has none. */
size_t length_above_git(const char *path);
/* Checks a clean path with no link in it. */
void path_rules_check(const struct path_rules *rules, const char *path, bool is_directory,
                      struct file_verdict *verdict);
void path_rules_free(struct path_rules *rules);

#endif
