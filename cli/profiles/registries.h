/* Where npm, uv and pip download from, by their own settings. */
#ifndef CLI_PROFILES_REGISTRIES_H
#define CLI_PROFILES_REGISTRIES_H

#include "cli/profiles/launch.h"
#include "lib/base/hashmap.h"

struct registry {
    char *url;            /* without a user or a password */
    char *variable;       /* tells the package manager of it; NULL where it needs no telling */
    bool is_listed;       /* the variable holds several URLs, with spaces between them */
    bool had_password;    /* one that was left out */
    char *token_key;      /* of npm's token for it, as in //HOST/:_authToken; may be NULL */
    char *token_file;     /* holds that key */
    char *token_variable; /* if the key's value is ${NAME} */
};

struct registry_query {
    const struct launch *launch;
    const struct hashmap *variables; /* of char *: the entry's */
    const char *home;
    const char *directory; /* where the server starts; may be NULL */
};

#define cleanup_registries __attribute__((cleanup(registries_free)))

/* `notes` gets a text for each setting that is left out. */
int registries_find(const struct registry_query *query, struct list *registries,
                    struct list *notes) MUST_CHECK;
void registries_free(struct list *registries);

#endif
