#include "cli/profiles/drafted_program.h"

#include "cli/edit/text_file.h"
#include "cli/profiles/launch.h"
#include "cli/profiles/shell_words.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/plugin/server_name.h"
#include "lib/security/redact.h"

#define LABEL "\n# program: "

/* Any other name would be escaped or cut in the comment, and so never match again. */
static bool is_printable_word(const char *name)
{
    while (*name > ' ' && *name <= '~')
        name++;
    return !*name;
}

/*
 * From the words alone, since a client has another PATH and directory than `wrap`. "" if they hold
 * code, a secret or a placeholder in place of a name.
 */
static char *name_program(const struct launch *launch, const struct list *words)
{
    const char *const *word = launch->arguments - 1;
    const char *pair[] = {word > list_strings(words) ? word[-1] : "", *word, NULL};
    if (strpbrk(*word, "${}();\"'\n") || **word == '~' || credential_in_command(pair))
        return strdup("");
    bool is_package = launch->kind != LAUNCH_PROGRAM && launch->kind != LAUNCH_OTHER &&
                      !launch->package_directory && is_printable_word(launch->name);
    return is_package ? strdup(launch->name) : server_name_of_command(pair + 1);
}

static char *find_program(const char *const *command)
{
    cleanup_list struct list words = {0};
    __attribute__((cleanup(launch_free))) struct launch launch = {0};
    if (shell_words_split(command, &words) < 0 ||
        launch_parse(&launch, list_strings(&words), (struct launch_context){0}) < 0)
        return NULL;
    return words.count > 0 ? name_program(&launch, &words) : strdup("");
}

void drafted_program_comment(struct buffer *out, const char *const *command)
{
    cleanup_free char *program = find_program(command);
    out->failed |= !program;
    if (!program || !*program)
        return;
    buffer_text(out, &LABEL[1]);
    quote_terminal(out, program);
    buffer_char(out, '\n');
}

int drafted_program_check(const char *policy, const char *const *command, char **notice)
{
    const char *line = strstr(policy, LABEL);
    if (!line)
        return 0;
    line += strlen(LABEL);
    cleanup_free char *drafted = text_slice(line, strcspn(line, " \t\r\n"));
    cleanup_free char *program = find_program(command);
    if (!drafted || !program)
        return -1;
    if (!*program || text_equal(drafted, program))
        return 0;
    *notice = text_format("its policy was drafted for %s, but it now runs %s; delete the policy "
                          "and run `warden wrap`, or correct its line \"# program:\"",
                          drafted, program);
    return *notice ? 0 : -1;
}

int drafted_program_check_file(const char *path, const char *const *command, char **notice)
{
    cleanup_text_file struct text_file file = {0};
    struct error error;
    if (text_file_read(&file, path, YAML_TREE_MAX_BYTES, &error) < 0)
        return 0;
    return drafted_program_check(file.text, command, notice);
}
