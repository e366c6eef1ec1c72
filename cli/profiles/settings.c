#include "cli/profiles/settings.h"

#include "cli/edit/text_file.h"
#include "lib/base/text.h"
#include "lib/net/hostname.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

#define BLANKS " \t"

enum {
    MAX_FILE_BYTES = 4 * 1024 * 1024,
    MAX_VALUES = 256, /* of one text */
    MAX_DEPTH = 4,    /* of settings that name settings */
    MAX_USES = 256,   /* of settings, by one text and by the settings that it names */
};

static int expand(struct settings *settings, const char *text, struct list *results, int depth);

static int add_value(struct list *values, const char *text, size_t length)
{
    cleanup_free char *value = text_slice(text, length);
    if (value && (!*value || list_has_text(values, value) || values->count >= MAX_VALUES))
        return 0;
    return list_give(values, steal(&value));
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
static int add_line_value(const char *line, const char *key, struct list *values)
{
    const char *value = text_after(line + strspn(line, BLANKS "-\""), key);
    value = value ? value + strspn(value, BLANKS "\"") : "";
    if (*value != ':' && *value != '=')
        return 0;
    value += 1 + strspn(value + 1, BLANKS);
    if (*value == '"' || *value == '\'')
        return add_value(values, value + 1, strcspn(value + 1, *value == '"' ? "\"\r\n" : "'\r\n"));
    size_t length = 0;
    for (size_t i = 0; !strchr("\r\n", value[i]); i++) {
        if (strchr("#;", value[i]) && (i == 0 || i > length))
            break;
        length = strchr(BLANKS, value[i]) ? length : i + 1;
    }
    return add_value(values, value, length);
}

int values_in_file(const char *path, const char *key, struct list *values)
{
    cleanup_text_file struct text_file file = {0};
    struct error error;
    if (text_file_read(&file, path, MAX_FILE_BYTES, &error) < 0)
        return errno == ENOMEM ? -1 : 0;
    for (const char *line = file.text; *line; line += strspn(line, "\r\n")) {
        if (add_line_value(line, key, values) < 0)
            return -1;
        line += strcspn(line, "\r\n");
    }
    return 0;
}

/* A relative path in a file starts at that file, as in a kubeconfig. */
static int add_file_values(const char *path, const char *key, struct list *values)
{
    struct os_status status;
    cleanup_list struct list found = {0};
    cleanup_free char *directory = path_parent(path);
    if (!directory || values_in_file(path, key, &found) < 0)
        return -1;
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

static int from_files(struct settings *settings, const struct yaml_tree_node *sources,
                      struct list *values, int depth)
{
    const struct yaml_tree_node *keys = profile_member(sources, "key");
    cleanup_list struct list names = {0};
    const char *text = NULL;
    for (size_t i = 0; (text = profile_text(profile_member(sources, "file"), i)); i++)
        if (expand(settings, text, &names, depth) < 0)
            return -1;
    for (size_t i = 0; i < names.count; i++) {
        cleanup_free char *path =
            path_expand(settings->directory ? settings->directory : settings->home, settings->home,
                        names.items[i]);
        for (size_t k = 0; profile_text(keys, k); k++)
            if (!path || add_file_values(path, profile_text(keys, k), values) < 0)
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
        return depth < 0 ? 0 : list_add_text(results, text);
    const struct yaml_tree_node **sources =
        hashmap_find(profile_section(settings->profile, "settings"), found.name);
    if (!sources || depth < 0 || ++settings->uses > MAX_USES)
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
        for (size_t k = 0; k < tails.count && results->count < MAX_VALUES; k++)
            if (list_give(results, text_format("%.*s%s%s", (int)(found.start - text), text, value,
                                               (char *)tails.items[k])) < 0)
                return -1;
    }
    return 0;
}

int settings_expand(struct settings *settings, const char *text, struct list *results)
{
    size_t earlier = results->count;
    settings->uses = 0;
    int result = expand(settings, text, results, MAX_DEPTH);
    while (settings->uses > MAX_USES && results->count > earlier)
        free(list_remove(results, results->count - 1));
    return result;
}
