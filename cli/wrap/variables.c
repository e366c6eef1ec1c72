/* An entry's variables, and the placeholders that its client will fill in. */
#include "cli/wrap/config.h"

#include "lib/os.h"
#include "lib/path.h"
#include "lib/text.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum {
    MAX_ENV_FILE_BYTES = 1024 * 1024
};

static const char *const workspace_names[] = {"workspaceFolder", "workspaceRoot",
                                              "CLAUDE_PROJECT_DIR", NULL};
static const char *const home_names[] = {"userHome", "HOME", "USERPROFILE", NULL};

const char *after_workspace(const char *text)
{
    const char *name = text_after(text, "${");
    for (size_t i = 0; name && workspace_names[i]; i++) {
        const char *rest = text_after(name, workspace_names[i]);
        if (rest && *rest == '}')
            return rest + 1;
    }
    return NULL;
}

/* For NAME, env:NAME and NAME:-DEFAULT. This process's variables stand in for the client's. */
static const char *look_up(const struct server *server, const char *home, char *placeholder)
{
    char *fallback = strstr(placeholder, ":-");
    if (fallback)
        *fallback = '\0';
    const char *name = text_after(placeholder, "env:") ? placeholder + strlen("env:") : placeholder;
    const char *value = text_among(name, workspace_names) ? server->project
                        : text_among(name, home_names)    ? home
                        : text_equal(name, "/") || text_equal(name, "pathSeparator")
                            ? "/"
                            : os_getenv(name);
    return value || !fallback ? value : fallback + 2;
}

char *server_expand(const struct server *server, const char *text)
{
    cleanup_free char *home = os_home();
    struct buffer out = {.failed = !home};
    while (*text && !out.failed) {
        size_t braces = text_after(text, "${") ? 1 : 0;
        const char *name = text + 1 + braces;
        size_t length = *text != '$' ? 0 : braces ? strcspn(name, "$}") : strspn(name, NAME_BYTES);
        bool whole = length > 0 && (!braces || name[length] == '}');
        cleanup_free char *placeholder = whole ? text_slice(name, length) : NULL;
        const char *value = placeholder ? look_up(server, home, placeholder) : NULL;
        out.failed = whole && !placeholder;
        if (value)
            buffer_text(&out, value);
        else
            buffer_char(&out, *text);
        text = value ? name + length + braces : text + 1;
    }
    return buffer_finish(&out);
}

static int add_variable(struct server *server, const char *name, const char *value)
{
    char **slot = table_add(&server->variables, name, sizeof *slot);
    if (!slot)
        return -1;
    if (*slot || !value)
        return 0;
    *slot = strdup(value);
    return *slot ? 0 : -1;
}

/* Lines of [export] NAME=VALUE. The text is cut up in place. */
static int add_env_lines(struct server *server, char *text)
{
    for (char *next = text; *next;) {
        char *line = next + strspn(next, " \t");
        char *end = line + line_end(line, 0);
        next = end + (*end != '\0');
        *end = '\0';
        line += text_after(line, "export ") ? strlen("export ") : 0;
        size_t length = strspn(line, NAME_BYTES);
        const char *sign = line + length + strspn(line + length, " \t");
        if (length == 0 || (*sign != '=' && *sign != ':'))
            continue;
        line[length] = '\0';
        if (add_variable(server, line, sign + 1) < 0)
            return -1;
    }
    return 0;
}

static int add_env_file(struct server *server, const char *name)
{
    cleanup_textfile struct textfile file = {0};
    struct error error;
    cleanup_free char *home = os_home();
    cleanup_free char *expanded = home ? server_expand(server, name) : NULL;
    cleanup_free char *path =
        expanded ? path_expand(server->project ? server->project : home, home, expanded) : NULL;
    if (!path)
        return -1;
    if (textfile_read(&file, path, MAX_ENV_FILE_BYTES, &error) == 0)
        return add_env_lines(server, file.text);
    if (error.code == ENOENT)
        return 0;
    server->remark = text_format("its variables are not known: %s", error.message);
    return server->remark ? 0 : -1;
}

int server_read_variables(struct server *server)
{
    const struct part *env = part_member(server->entry, "env");
    for (size_t i = part_is(env, PART_MAP) ? part_count(env) : 0; i > 0; i--) {
        const struct part *variable = part_child(env, part_count(env) - i);
        if (add_variable(server, variable->key, part_string(variable)) < 0)
            return -1;
    }
    /* Codex passes these on from its own environment. */
    const struct part *passed = part_member(server->entry, "env_vars");
    for (size_t i = 0; i < part_count(passed); i++) {
        const struct part *item = part_child(passed, i);
        const char *name = part_string(item->kind == PART_MAP ? part_member(item, "name") : item);
        if (name && add_variable(server, name, os_getenv(name)) < 0)
            return -1;
    }
    const char *file = part_string(part_member(server->entry, "envFile"));
    return file ? add_env_file(server, file) : 0;
}

/* A pattern would pass more than the entry names. A proxy is Warden's to use, and not the server's.
 */
bool variable_can_pass(const char *name)
{
    return *name && name[strspn(name, NAME_BYTES ".-()")] == '\0' && *name != '-' &&
           !text_match("http*_proxy", name, true) && !text_match("all_proxy", name, true);
}
