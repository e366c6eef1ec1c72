/* Fills in a profile's {settings} from a server's entry. */
#ifndef CLI_PROFILES_SETTINGS_H
#define CLI_PROFILES_SETTINGS_H

#include "cli/edit/text_file.h"
#include "cli/profiles/profile.h"

#define SETTINGS_MAX_BYTES (4u << 20)

/* Variables and arguments have what the client will fill in replaced, as far as it is known. */
struct settings {
    const struct profile *profile;
    const char *const *arguments;
    const struct hashmap *variables; /* of char * */
    const char *home;
    const char *directory; /* where relative paths start; may be NULL */
    bool may_read_files;
    struct list unknown; /* a name for each use of a setting that only the client knows */
    struct list notes;   /* for the user: what was left out, and why */
    size_t left_out;     /* how many texts went over a limit */
    /* For the text being expanded. */
    size_t uses;
    const char *excess; /* the limit that it went over, or NULL */
};

/* Adds the text once for each value of its settings, so not at all if one has none or is over a
 * limit. */
int settings_expand(struct settings *settings, const char *text, struct list *results) MUST_CHECK;
void settings_free(struct settings *settings);
/* The value of `--flag VALUE` or `--flag=VALUE`; NULL if the flag is not there. */
const char *flag_value(const char *const *arguments, const char *flag);

/* Returns 1 if the file was read. If not, it returns 0, with a note if there is such a file. */
int settings_read_file(struct text_file *file, const char *path, size_t limit,
                       struct list *notes) MUST_CHECK;
/* The value of the next line `KEY: VALUE` or `KEY = VALUE`, or NULL. `text` moves past that line.
 */
const char *settings_next_value(const char **text, const char *key, size_t *length);
/* Takes the note over, and adds it unless it is there already. */
int settings_note(struct list *notes, char *allocated) MUST_CHECK;
int settings_note_unread(struct list *notes, const struct error *error) MUST_CHECK;

#endif
