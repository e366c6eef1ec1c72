/* Fills in a profile's {settings} from a server's entry. */
#ifndef CLI_PROFILES_SETTINGS_H
#define CLI_PROFILES_SETTINGS_H

#include "cli/profiles/profile.h"

/* Variables and arguments have what the client will fill in replaced, as far as it is known. */
struct settings {
    const struct profile *profile;
    const char *const *arguments;
    const struct hashmap *variables; /* of char * */
    const char *home;
    const char *directory; /* where relative paths start; may be NULL */
    bool may_read_files;
    struct list unknown; /* a name for each use of a setting that only the client knows */
    size_t uses;         /* of settings, for the text being expanded */
};

/* Adds the text once for each value of its settings, so not at all if one has none. */
int settings_expand(struct settings *settings, const char *text, struct list *results) MUST_CHECK;
/* The value of `--flag VALUE` or `--flag=VALUE`; NULL if the flag is not there. */
const char *flag_value(const char *const *arguments, const char *flag);
/* Adds the value of each line `KEY: VALUE` or `KEY = VALUE` of a file, if it can be read. */
int values_in_file(const char *path, const char *key, struct list *values) MUST_CHECK;

#endif
