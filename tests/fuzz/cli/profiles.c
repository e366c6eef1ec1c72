/*
 * What `wrap` reads to draft a policy. The input has up to four parts, with a line "====" between
 * them: a command line with a word on each line, its variables, the text of every file, a profile.
 */
#include "cli/profiles/drafted_program.h"
#include "cli/profiles/registries.h"
#include "cli/profiles/settings.h"
#include "cli/profiles/shell_words.h"
#include "lib/base/text.h"
#include "lib/os/os.h"

#define SEPARATOR "\n====\n"

static struct buffer file_text;

int __wrap_file_read(const char *path, size_t limit, struct buffer *contents, struct error *error);
int __wrap_os_stat(const char *path, struct os_status *status);
char *__wrap_os_real_path(const char *path);
const char *__wrap_os_getenv(const char *name);

int __wrap_file_read(const char *path, size_t limit, struct buffer *contents, struct error *error)
{
    (void)path, (void)limit, (void)error;
    buffer_add(contents, buffer_string(&file_text), file_text.length);
    return 0;
}

int __wrap_os_stat(const char *path, struct os_status *status)
{
    *status = (struct os_status){.kind = OS_FILE};
    errno = ENOENT;
    return text_after(path, "/home/") ? 0 : -1;
}

char *__wrap_os_real_path(const char *path)
{
    errno = ENOENT;
    return text_after(path, "/home/") ? strdup(path) : NULL;
}

const char *__wrap_os_getenv(const char *name)
{
    (void)name;
    return NULL;
}

struct input {
    const char *bytes;
    size_t size;
};

static void take_part(struct input *input, struct buffer *part)
{
    const char *end = memmem(input->bytes, input->size, SEPARATOR, strlen(SEPARATOR));
    size_t length = end ? (size_t)(end - input->bytes) : input->size;
    buffer_add(part, input->bytes, length);
    length += end ? strlen(SEPARATOR) : 0;
    input->bytes += length;
    input->size -= length;
}

static void take_lines(struct input *input, struct list *lines)
{
    cleanup_buffer struct buffer part = {0};
    take_part(input, &part);
    for (const char *line = buffer_string(&part); *line; line += *line != '\0') {
        size_t length = strcspn(line, "\n");
        if (list_give(lines, text_slice(line, length)) < 0)
            abort();
        line += length;
    }
}

static void add_variables(const struct list *lines, struct hashmap *variables)
{
    for (size_t i = 0; i < lines->count; i++) {
        char *value = lines->items[i];
        char **slot = hashmap_add(variables, strsep(&value, "="), sizeof *slot);
        if (!slot)
            abort();
        *slot = value ? value : (char *)"";
    }
}

/* The comment is one line, and the command that it was made for matches it. */
static void check_comment(const char *const *command)
{
    cleanup_buffer struct buffer policy = {0};
    cleanup_free char *notice = NULL;
    buffer_char(&policy, '\n');
    drafted_program_comment(&policy, command);
    const char *end = strpbrk(policy.data + 1, "\r\n\x1b");
    if ((end && end[1]) || drafted_program_check(policy.data, command, &notice) < 0 || notice)
        abort();
}

/* A URL goes into the policy, so it must have lost its password. */
static void check_registries(const struct registry_query *query)
{
    cleanup_registries struct list registries = {0};
    cleanup_list struct list notes = {0};
    if (registries_find(query, &registries, &notes) < 0)
        abort();
    for (size_t i = 0; i < registries.count; i++) {
        const struct registry *registry = registries.items[i];
        const char *host = strstr(registry->url, "://") + strlen("://");
        if (memchr(host, '@', strcspn(host, "/")) || !registry->token_key != !registry->token_file)
            abort();
    }
}

static void expand_entries(struct settings *settings)
{
    const struct hashmap *sections = &settings->profile->sections;
    for (size_t i = 0; i < hashmap_count(sections); i++) {
        const struct hashmap *section = hashmap_value(sections, i);
        for (size_t k = 0; k < hashmap_count(section); k++) {
            cleanup_list struct list results = {0};
            if (settings_expand(settings, hashmap_key(section, k), &results) < 0)
                abort();
        }
    }
    settings_free(settings);
}

static void check_profile(struct input *input, struct settings settings)
{
    struct profile profile = {0};
    cleanup_report struct report report = {0};
    struct profile_file *file = list_new(&profile.files, sizeof *file);
    if (!file || !(file->path = strdup("a.yaml")))
        abort();
    take_part(input, &file->text);
    bool is_valid = profile_parse_file(&profile, &report) == 0 &&
                    profile_check_settings(&profile, &report) == 0;
    if (is_valid != (report.count == 0) || strchr(report_text(&report), '\x1b'))
        abort();
    settings.profile = &profile;
    if (is_valid)
        expand_entries(&settings);
    profile_free(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char home[] = "/home/me", project[] = "/home/me/project";
    struct input input = {(const char *)data, size};
    cleanup_list struct list command = {0};
    cleanup_list struct list words = {0};
    cleanup_list struct list lines = {0};
    cleanup_hashmap struct hashmap variables = {0};
    struct launch launch = {0};
    take_lines(&input, &command);
    take_lines(&input, &lines);
    take_part(&input, &file_text);
    add_variables(&lines, &variables);
    if (shell_words_split(list_strings(&command), &words) < 0 ||
        launch_parse(&launch, list_strings(&words),
                     (struct launch_context){project, "/usr/bin::/home/me/bin"}) < 0)
        abort();
    check_comment(list_strings(&command));
    check_registries(&(struct registry_query){&launch, &variables, home, project});
    check_profile(&input,
                  (struct settings){NULL, launch.arguments, &variables, home, project, true});
    launch_free(&launch);
    buffer_free(&file_text);
    return 0;
}
