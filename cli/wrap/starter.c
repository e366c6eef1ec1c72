/* Drafts a server's first policy from what its entry says. */
#include "cli/wrap/change.h"

#include "lib/credential.h"
#include "lib/os.h"
#include "lib/path.h"
#include "lib/quote.h"
#include "lib/secret.h"
#include "lib/text.h"

struct registry {
    const char *program;
    const char *hosts[2];
};

#define NPM "registry.npmjs.org"
#define PYPI "pypi.org", "files.pythonhosted.org"

static const struct registry registries[] = {
    {"npx", {NPM}}, {"bunx", {NPM}}, {"pnpx", {NPM}}, {"uvx", {PYPI}}, {"pipx", {PYPI}},
};

struct starter {
    struct change *change;
    const struct server *server;
    const struct options *options;
    char *directory; /* where the server starts; NULL if that is not known yet */
    struct list read;
    struct list write;
    struct list hosts;
    struct list variables;
};

static void starter_free(struct starter *starter)
{
    free(starter->directory);
    list_free(&starter->read);
    list_free(&starter->write);
    list_free(&starter->hosts);
    list_free(&starter->variables);
}

static int add_once(struct list *list, const char *text)
{
    return list_has_text(list, text) ? 0 : list_add_text(list, text);
}

static int withhold(struct starter *starter, const char *why, const char *flag, const char *path)
{
    cleanup_buffer struct buffer line = {0};
    grant_suggest(&line, starter->server->policy_path, flag, path);
    return line.failed ? -1
                       : change_note(starter->change, "not granted, as %s: %s", why, line.data);
}

/* Why a path needs the user's own word; NULL if it does not. */
static const char *reservation(const struct starter *starter, const char *path, const char *real)
{
    const struct options *options = starter->options;
    const char *project = starter->server->config->project;
    if (secret_covering(options->home.given, path, SECRET_HIDDEN) ||
        secret_covering(options->home.real, real, SECRET_HIDDEN))
        return "it holds a secret";
    if (path_below(options->policy_directory, real))
        return "it holds Warden's policies";
    if (project && options->unreviewed && !path_below(project, real))
        return "the project asks for a path outside itself";
    return NULL;
}

static int grant_path(struct starter *starter, const char *path, bool may_write)
{
    const struct home *home = &starter->options->home;
    struct os_status status;
    cleanup_free char *real = os_real_path(path);
    if (!real || os_stat(real, &status) < 0)
        return errno == ENOMEM ? -1 : 0;
    if (status.kind == OS_OTHER || (place_is_system(real) && !path_below("/etc", real)))
        return 0;
    bool writes = may_write && status.kind == OS_DIRECTORY && !place_holds_home(home, real) &&
                  !place_is_system(real) && !secret_covering(home->real, real, SECRET_RUNS_LATER);
    /* A project's link could be turned elsewhere later. The root cannot be granted at all. */
    const char *granted = path_is_root(real)                 ? home->given
                          : starter->server->config->project ? real
                                                             : path;
    const char *why = reservation(starter, path, real);
    if (why)
        return withhold(starter, why, writes ? "filesystem.write" : "filesystem.read", granted);
    if (!text_is_utf8(granted))
        return change_note(starter->change, "not granted, as it is not UTF-8: %s", granted);
    return add_once(writes ? &starter->write : &starter->read, granted);
}

/* The project is not known yet, so the grant goes into the entry, for the client to fill in. */
static int grant_in_entry(struct starter *starter, const char *word, const char *below)
{
    const char *name = strrchr(below, '/');
    bool is_file = name && name[1] && strchr(name + 2, '.');
    struct list *flags = &starter->change->flags;
    if (list_has_text(flags, word))
        return 0;
    return list_add_text(flags, is_file ? "--read" : "--write") < 0 ? -1
                                                                    : list_add_text(flags, word);
}

static int consider_path(struct starter *starter, const char *word, const char *expanded,
                         bool may_write)
{
    const char *home = starter->options->home.given;
    bool is_dotted = text_equal(word, ".") || text_after(word, "./");
    if (after_workspace(expanded))
        return grant_in_entry(starter, word, after_workspace(word) ? after_workspace(word) : "");
    if (text_after(expanded, "${") && !credential_in_text(word))
        return change_note(starter->change,
                           "only the client knows %s; if it is a path or a host, grant it with "
                           "`warden allow`",
                           word);
    if (!starter->directory && !path_is_absolute(expanded) && *expanded != '~') {
        if (is_dotted && starter->server->config->client->starts_in_project)
            return grant_in_entry(starter, word, word);
        return is_dotted ? change_note(starter->change,
                                       "%s depends on where the client starts; grant it with "
                                       "`warden allow`",
                                       word)
                         : 0;
    }
    cleanup_free char *path =
        path_expand(starter->directory ? starter->directory : home, home, expanded);
    return path ? grant_path(starter, path, may_write) : -1;
}

static int consider_arguments(struct starter *starter)
{
    const char *const *line = server_line(starter->server);
    for (size_t i = 1; line[i]; i++) {
        const char *word = line[i];
        const char *pair[] = {line[i - 1], word, NULL};
        if (word[0] == '-')
            word += strcspn(word, "=") + (strchr(word, '=') != NULL);
        cleanup_free char *expanded = server_expand(starter->server, word);
        if (!expanded || hosts_in_text(expanded, &starter->hosts) < 0)
            return -1;
        if (!*expanded || (text_after(expanded, "${") && credential_in_command(pair)))
            continue;
        /* After Python's -m comes the program's own code. */
        if (consider_path(starter, word, expanded, !text_equal(line[i - 1], "-m")) < 0)
            return -1;
    }
    return 0;
}

/* A variable's value never goes into a policy, so a path there is only pointed out. */
static int consider_value(struct starter *starter, const char *name, const char *value)
{
    struct os_status status;
    cleanup_free char *expanded = server_expand(starter->server, value);
    if (!expanded || hosts_in_text(expanded, &starter->hosts) < 0)
        return -1;
    if (!path_is_absolute(expanded) || text_equal(name, "PATH") || variable_meddles(name))
        return 0;
    cleanup_free char *parent = path_clean(expanded, "..");
    if (!parent)
        return -1;
    if (path_is_root(parent) || os_stat(parent, &status) < 0 || place_is_system(expanded))
        return 0;
    return change_note(starter->change,
                       "%s names a path; if the server needs it, grant it with `warden allow`",
                       name);
}

static int consider_variables(struct starter *starter)
{
    const struct table *variables = &starter->server->variables;
    for (size_t i = 0; i < table_count(variables); i++) {
        const char *name = table_key(variables, i);
        const char *value = *(char **)table_value(variables, i);
        if (!variable_can_pass(name))
            continue;
        if (add_once(&starter->variables, name) < 0 ||
            (value && consider_value(starter, name, value) < 0))
            return -1;
    }
    return 0;
}

static int add_registries(struct starter *starter)
{
    for (const struct registry *row = registries; row < registries + COUNT(registries); row++)
        for (size_t i = 0; i < COUNT(row->hosts) && row->hosts[i]; i++)
            if (server_runs(starter->server, row->program) &&
                add_once(&starter->hosts, row->hosts[i]) < 0)
                return -1;
    return 0;
}

static int find_directory(struct starter *starter)
{
    const struct server *server = starter->server;
    const char *home = starter->options->home.given;
    const char *given = part_string(part_member(server->entry, "cwd"));
    cleanup_free char *cwd = server_expand(server, given ? given : ".");
    if (!cwd)
        return -1;
    if (!server->project && !path_is_absolute(cwd) && *cwd != '~')
        return 0;
    starter->directory = path_expand(server->project ? server->project : home, home, cwd);
    return starter->directory ? 0 : -1;
}

/* A read grant inside a write grant would take the writing away. */
static void drop_covered_reads(struct starter *starter)
{
    for (size_t i = starter->read.count; i > 0; i--)
        for (size_t k = 0; k < starter->write.count; k++)
            if (path_below(starter->write.items[k], starter->read.items[i - 1])) {
                free(list_remove(&starter->read, i - 1));
                break;
            }
}

/* `home` is given for paths. */
static void put_list(struct buffer *out, const char *head, const struct list *items,
                     const struct home *home)
{
    if (items->count > 0)
        buffer_printf(out, "%s:\n", head);
    for (size_t i = 0; i < items->count; i++) {
        cleanup_free char *item =
            home ? home_abbreviate(home, NULL, items->items[i]) : strdup(items->items[i]);
        out->failed |= !item;
        buffer_text(out, "    - ");
        quote_yaml(out, item ? item : "");
        buffer_char(out, '\n');
    }
}

static char *write_policy(const struct starter *starter)
{
    const struct server *server = starter->server;
    /* Warden would read "~" as the home that the entry sets. */
    const struct home *home =
        table_find(&server->variables, "HOME") ? NULL : &starter->options->home;
    struct buffer out = {0};
    buffer_text(&out, "# `warden wrap` drafted this from the server's entry in\n#   ");
    quote_terminal(&out, server->config->file.path);
    buffer_text(&out, "\n# What is not listed is denied. `warden logs --summary` shows what was "
                      "blocked.\nversion: 1\nname: ");
    quote_yaml(&out, server->label);
    buffer_text(&out, starter->read.count + starter->write.count > 0 ? "\nfilesystem:\n" : "\n");
    put_list(&out, "  read", &starter->read, home);
    put_list(&out, "  write", &starter->write, home);
    put_list(&out, "network:\n  allow", &starter->hosts, NULL);
    put_list(&out, "env:\n  allow", &starter->variables, NULL);
    return buffer_finish(&out);
}

int starter_draft(struct change *change, const struct options *options)
{
    __attribute__((cleanup(starter_free))) struct starter starter = {change, change->server,
                                                                     options};
    if (find_directory(&starter) < 0 || consider_arguments(&starter) < 0 ||
        consider_variables(&starter) < 0)
        return -1;
    change->unknown_hosts = starter.hosts.count == 0;
    if (add_registries(&starter) < 0)
        return -1;
    drop_covered_reads(&starter);
    change->policy = write_policy(&starter);
    return change->policy ? 0 : -1;
}
