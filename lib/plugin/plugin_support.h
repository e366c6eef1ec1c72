/* Shorthands for the bundled plugins, over the SDK's services. */
#ifndef LIB_PLUGIN_PLUGIN_SUPPORT_H
#define LIB_PLUGIN_PLUGIN_SUPPORT_H

#include <warden/plugin.h>

#include "lib/base/error.h"
#include "lib/base/list.h"

/* The opening members of a bundled plugin's descriptor. */
#define PLUGIN_HEAD(plugin_name, plugin_kind)                                    \
    .size = sizeof(struct warden_plugin), .abi_major = WARDEN_ABI_MAJOR,         \
    .abi_minor = WARDEN_ABI_MINOR, .kind = (plugin_kind), .name = (plugin_name), \
    .version = WARDEN_VERSION

/* host->error() and host->notice(), formatted. */
int plugin_error(const struct warden_host *host, const struct warden_rule *rule, const char *format,
                 ...) PRINTF_LIKE(3, 4);
void plugin_notice(const struct warden_host *host, const struct warden_rule *rule,
                   const char *format, ...) PRINTF_LIKE(3, 4);
/* Emits an event, filling in its size. */
int plugin_emit(const struct warden_host *host, struct warden_event event);
/* For WARDEN_ASK_MACHINE. `problem` is NULL if the feature works. */
int plugin_describe_feature(const struct warden_host *host, const char *feature, const char *found,
                            const char *problem);
/* Claims every rule with this key. */
void plugin_claim_all(const struct warden_host *host, const char *key);
/* The caller's value of a variable; NULL if it is absent. */
const char *plugin_getenv(const struct warden_host *host, const char *name);

/* Add an item with copies of the strings. `owned` keeps it: list_free() that list in `close`. */
int plugin_add_variable(const struct warden_host *host, struct list *owned, const char *name,
                        const char *value, uint32_t rank) MUST_CHECK;
int plugin_add_path(const struct warden_host *host, struct list *owned, const char *path,
                    uint32_t access, const char *reason) MUST_CHECK;
/* After `plan`: the item of the highest rank for this name; NULL if there is none. */
const struct warden_variable *plugin_find_variable(const struct warden_host *host,
                                                   const char *name);
/* For WARDEN_ASK_GRANTS: reports a variable that the plugin sets, unless the policy's value wins.
 */
int plugin_describe_variable(const struct warden_host *host, const char *name, const char *reason);
/* For the spawner: takes every variable, and adds the winning NAME=VALUE strings, sorted. */
int plugin_take_environment(const struct warden_host *host, struct list *environment) MUST_CHECK;
/* For the spawner: a copy of an argument or a variable, with every substitution made. */
char *plugin_substitute(const struct warden_host *host, const char *text) MUST_CHECK;

#endif
