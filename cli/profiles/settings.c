#include "cli/profiles/settings.h"

#include "lib/base/text.h"
#include "lib/net/hostname.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

#define BLANKS " \t"
#define TOO_MANY_VALUES "it has over 256 values"

enum {
    MAX_VALUES = 256, /* of one text */
    MAX_DEPTH = 4,    /* of settings that name settings */
    MAX_USES = 256,   /* of settings and of keys in files, by one text and by what it names */
};

static int expand(struct settings *settings, const char *text, struct list *results, int depth);

/* One value more than the limit is kept, to show that there are too many. */
static int add_value(struct list *values, const char *text, size_t length)
{
    if (length == 0 || values->count > MAX_VALUES)
        return 0;
    cleanup_free char *value = text_slice(text, length);
    return value && list_has_text(values, value) ? 0 : list_give(values, steal(&value));
}

static bool may_use_more(struct settings *settings)
{
    if (++settings->uses > MAX_USES)
        settings->excess = "it takes over 256 look-ups of settings";
    return !settings->excess;
}

/* What follows the flag, if the word is that flag. */
static const char *value_at(const char *const *word, const char *flag)
{
    const char *rest = text_after(*word, flag);
    return !rest ? NULL : *rest == '=' ? rest + 1 : *rest ? NULL : word[1];
}

const char *flag_value(const char *const *arguments, const char *flag)
{
    while (*arguments && !value_at(arguments, flag))
        arguments++;
    return *arguments ? value_at(arguments, flag) : NULL;
}

/* The line may be an item of a YAML list, or a member of a JSON object. */
static const char *line_value(const char *line, const char *key, size_t *length)
{
    *length = 0;
    const char *value = text_after(line + strspn(line, BLANKS "-\""), key);
    value = value ? value + strspn(value, BLANKS "\"") : "";
    if (*value != ':' && *value != '=')
        return NULL;
    value += 1 + strspn(value + 1, BLANKS);
    if (*value == '"' || *value == '\'') {
        *length = strcspn(value + 1, *value == '"' ? "\"\r\n" : "'\r\n");
        return value + 1;
    }
    for (size_t i = 0; !strchr("\r\n", value[i]); i++) {
        if (strchr("#;", value[i]) && (i == 0 || i > *length))
            break;
        *length = strchr(BLANKS, value[i]) ? *length : i + 1;
    }
    return value;
}

const char *settings_next_value(const char **text, const char *key, size_t *length)
{
    while (*(*text += strspn(*text, "\r\n"))) {
        const char *value = line_value(*text, key, length);
        *text += strcspn(*text, "\r\n");
        if (*length > 0)
            return value;
    }
    return NULL;
}

int settings_note(struct list *notes, char *allocated)
{
    cleanup_free char *note = allocated;
    return note && list_has_text(notes, note) ? 0 : list_give(notes, steal(&note));
}

int settings_note_unread(struct list *notes, const struct error *error)
{
    return error->code == ENOMEM
               ? -1
               : settings_note(notes,
                               text_format("a settings file is not used: %s", error->message));
}

int settings_read_file(struct text_file *file, const char *path, size_t limit, struct list *notes)
{
    struct os_status status;
    struct error error;
    if (os_stat(path, &status) < 0 || status.kind != OS_FILE)
        return 0;
    return text_file_read(file, path, limit, &error) == 0 ? 1 : settings_note_unread(notes, &error);
}

/* A relative path in a file starts at that file, as in a kubeconfig. */
static int add_key_values(struct settings *settings, const struct text_file *file, const char *key,
                          struct list *values)
{
    struct os_status status;
    cleanup_list struct list found = {0};
    cleanup_free char *directory = path_parent(file->path);
    size_t length = 0;
    if (!directory)
        return -1;
    for (const char *rest = file->text, *value; (value = settings_next_value(&rest, key, &length));)
        if (add_value(&found, value, length) < 0)
            return -1;
    if (found.count > MAX_VALUES)
        settings->excess = TOO_MANY_VALUES;
    for (size_t i = 0; i < found.count; i++) {
        cleanup_free char *beside = path_clean(directory, found.items[i]);
        if (!beside)
            return -1;
        bool is_file = os_stat(beside, &status) == 0 && status.kind == OS_FILE;
        const char *value = is_file ? beside : found.items[i];
        if (add_value(values, value, strlen(value)) < 0)
            return -1;
    }
    return 0;
}

static int add_file_values(struct settings *settings, const char *path,
                           const struct yaml_tree_node *keys, struct list *values)
{
    cleanup_text_file struct text_file file = {0};
    int was_read = settings_read_file(&file, path, SETTINGS_MAX_BYTES, &settings->notes);
    for (size_t i = 0; was_read > 0 && profile_text(keys, i) && may_use_more(settings); i++)
        if (add_key_values(settings, &file, profile_text(keys, i), values) < 0)
            return -1;
    return was_read < 0 ? -1 : 0;
}

static int from_files(struct settings *settings, const struct yaml_tree_node *sources,
                      struct list *values, int depth)
{
    const struct yaml_tree_node *keys = profile_member(sources, "key");
    cleanup_list struct list names = {0};
    const char *text = NULL;
    for (size_t i = 0; (text = profile_text(profile_member(sources, "file"), i)); i++)
        if (expand(settings, text, &names, depth) < 0)
            return -1;
    for (size_t i = 0; i < names.count && !settings->excess; i++) {
        cleanup_free char *path =
            path_expand(settings->directory ? settings->directory : settings->home, settings->home,
                        names.items[i]);
        if (!path || add_file_values(settings, path, keys, values) < 0)
            return -1;
    }
    return 0;
}

static const char *first_variable(const struct settings *settings,
                                  const struct yaml_tree_node *names)
{
    for (size_t i = 0; profile_text(names, i); i++) {
        char **value = hashmap_find(settings->variables, profile_text(names, i));
        if (value && **value)
            return *value;
    }
    return NULL;
}

/* A variable may hold a list of paths, as KUBECONFIG does. */
static int add_variable_values(const char *value, struct list *values)
{
    const char *separator = *value == '/' || *value == '~' ? ":" : "";
    for (; *value; value += *value != '\0') {
        size_t length = strcspn(value, separator);
        if (add_value(values, value, length) < 0)
            return -1;
        value += length;
    }
    return 0;
}

static int from_arguments(const struct settings *settings, const struct yaml_tree_node *sources,
                          struct list *values)
{
    const struct yaml_tree_node *flags = profile_member(sources, "argument");
    const char *position = profile_text(profile_member(sources, "position"), 0);
    uint64_t remaining = 0;
    for (const char *const *word = settings->arguments; *word; word++)
        for (size_t i = 0; profile_text(flags, i); i++) {
            const char *value = value_at(word, profile_text(flags, i));
            if (value && add_value(values, value, strlen(value)) < 0)
                return -1;
        }
    if (values->count > 0 || !position || text_number(position, MAX_VALUES, &remaining) < 0)
        return 0;
    for (const char *const *word = settings->arguments; *word; word++)
        if (**word != '-' && remaining-- == 1)
            return add_value(values, *word, strlen(*word));
    return 0;
}

static int find_values(struct settings *settings, const struct yaml_tree_node *sources,
                       struct list *values, int depth)
{
    const struct yaml_tree_node *defaults = profile_member(sources, "default");
    const char *variable = first_variable(settings, profile_member(sources, "env"));
    if (first_variable(settings, profile_member(sources, "unless")))
        return 0;
    if (from_arguments(settings, sources, values) < 0 ||
        (values->count == 0 && variable && add_variable_values(variable, values) < 0) ||
        (values->count == 0 && settings->may_read_files &&
         from_files(settings, sources, values, depth) < 0))
        return -1;
    if (values->count > 0)
        return 0;
    for (size_t i = 0; profile_text(defaults, i); i++)
        if (expand(settings, profile_text(defaults, i), values, depth) < 0)
            return -1;
    return 0;
}

/* "" if the value is neither a URL nor a host. */
static const char *host_of(const char *value, char text[HOSTNAME_TEXT_SIZE])
{
    struct hostname host;
    struct error error;
    if ((strstr(value, "://") ? hostname_parse_url : hostname_parse)(value, &host, &error) < 0)
        return "";
    /* With a port, an IPv6 address gets the brackets that it needs before another. */
    host.port = 1;
    hostname_format(&host, text);
    *strrchr(text, ':') = '\0';
    return text;
}

/* A value is never searched for placeholders, so only the rest of the text is expanded again. */
static int expand(struct settings *settings, const char *text, struct list *results, int depth)
{
    struct placeholder found = placeholder_find(text);
    cleanup_list struct list values = {0};
    cleanup_list struct list tails = {0};
    char host[HOSTNAME_TEXT_SIZE];
    if (!found.start)
        return list_add_text(results, text);
    const struct yaml_tree_node **sources =
        hashmap_find(profile_section(settings->profile, "settings"), found.name);
    if (sources && depth == 0)
        settings->excess = "its settings are nested over 4 deep";
    if (!sources || !may_use_more(settings))
        return 0;
    if (find_values(settings, *sources, &values, depth - 1) < 0 ||
        expand(settings, found.end, &tails, depth) < 0)
        return -1;
    for (size_t i = 0; i < values.count; i++) {
        const char *value = found.host_only ? host_of(values.items[i], host) : values.items[i];
        if (!*value || text_after(value, "${")) {
            if (list_add_text(&settings->unknown, found.name) < 0)
                return -1;
            continue;
        }
        for (size_t k = 0; k < tails.count && results->count <= MAX_VALUES; k++)
            if (list_give(results, text_format("%.*s%s%s", (int)(found.start - text), text, value,
                                               (char *)tails.items[k])) < 0)
                return -1;
    }
    if (values.count > MAX_VALUES || results->count > MAX_VALUES)
        settings->excess = TOO_MANY_VALUES;
    return 0;
}

int settings_expand(struct settings *settings, const char *text, struct list *results)
{
    cleanup_list struct list found = {0};
    settings->uses = 0;
    settings->excess = NULL;
    if (expand(settings, text, &found, MAX_DEPTH) < 0)
        return -1;
    if (settings->excess) {
        settings->left_out++;
        return settings_note(
            &settings->notes,
            text_format("the profile's \"%s\" is left out, as %s", text, settings->excess));
    }
    for (size_t i = 0; i < found.count; i++)
        if (list_give(results, steal(&found.items[i])) < 0)
            return -1;
    return 0;
}

void settings_free(struct settings *settings)
{
    list_free(&settings->unknown);
    list_free(&settings->notes);
}
