#include "cli/profiles/registries.h"

#include "cli/edit/parser.h"
#include "cli/edit/text_file.h"
#include "cli/profiles/settings.h"
#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    MAX_TOML_BYTES = 1024 * 1024,
    MAX_REGISTRIES = 32,
    MAX_TOKEN_PATH_PARTS = 16, /* the files are searched again for each */
};

struct registry_search {
    const struct registry_query *query;
    struct list *found;
    struct list *notes;
    struct list
        files; /* of struct text_file: the package manager's settings, the strongest first */
    bool has_default;
};

/* A password may have a slash in it, and the path an npm scope. */
static const char *skip_user(const char *authority)
{
    const char *host = authority;
    for (const char *at = authority; (at = strchr(at, '@')); at++)
        if (at == authority || at[-1] != '/')
            host = at + 1;
    return host;
}

static int add_registry(struct registry_search *search, const char *url, const char *variable,
                        bool is_listed)
{
    const char *mark = strstr(url, "://");
    if (!mark || !text_after(url, "http"))
        return 0;
    if (search->found->count >= MAX_REGISTRIES)
        return settings_note(
            search->notes, text_format("only the first %d registries are granted", MAX_REGISTRIES));
    const char *host = mark + strlen("://");
    const char *after_user = skip_user(host);
    struct registry *registry = list_new(search->found, sizeof *registry);
    if (!registry)
        return -1;
    registry->url = text_format("%.*s%s", (int)(host - url), url, after_user);
    registry->variable = variable ? strdup(variable) : NULL;
    registry->is_listed = is_listed;
    registry->had_password = after_user != host && variable;
    return registry->url && (!variable || registry->variable) ? 0 : -1;
}

/* The strongest setting comes first, and decides. */
static int add_default(struct registry_search *search, const char *url, const char *variable)
{
    if (!url || search->has_default)
        return 0;
    search->has_default = true;
    return add_registry(search, url, variable, false);
}

static int add_each_word(struct registry_search *search, const char *urls, const char *variable)
{
    while (urls && *(urls += strspn(urls, " "))) {
        cleanup_free char *url = text_slice(urls, strcspn(urls, " "));
        if (!url || add_registry(search, url, variable, true) < 0)
            return -1;
        urls += strlen(url);
    }
    return 0;
}

static const char *entry_variable(const struct registry_search *search, const char *name)
{
    char **value = hashmap_find(search->query->variables, name);
    return value && **value ? *value : NULL;
}

static const char *any_variable(const struct registry_search *search, const char *name)
{
    return entry_variable(search, name) ? entry_variable(search, name) : os_getenv(name);
}

/* The server gets its flags and its entry's variables anyway, but none of this process. */
static int default_from_line(struct registry_search *search, const char *const *flags,
                             const char *const *variables)
{
    const struct launch *launch = search->query->launch;
    for (; *flags; flags++) {
        const char *value = flag_value(launch->launcher, *flags);
        if (value != flag_value(launch->arguments, *flags) && add_default(search, value, NULL) < 0)
            return -1;
    }
    for (const char *const *name = variables; *name; name++)
        if (add_default(search, entry_variable(search, *name), NULL) < 0)
            return -1;
    for (const char *const *name = variables; *name; name++)
        if (add_default(search, os_getenv(*name), variables[0]) < 0)
            return -1;
    return 0;
}

/* Either may be NULL, for a file that does not apply. */
static int add_file(struct registry_search *search, const char *directory, const char *name)
{
    if (!directory || !name || !path_is_absolute(directory))
        return 0;
    bool is_toml = search->query->launch->installer == INSTALLER_UV;
    cleanup_free char *path = path_expand(directory, search->query->home, name);
    struct text_file *file = path ? list_new(&search->files, sizeof *file) : NULL;
    if (!file)
        return -1;
    int was_read = settings_read_file(file, path, is_toml ? MAX_TOML_BYTES : SETTINGS_MAX_BYTES,
                                      search->notes);
    if (was_read <= 0) {
        text_file_free(file);
        free(list_remove(&search->files, search->files.count - 1));
    }
    return was_read;
}

static int add_user_file(struct registry_search *search, const char *name)
{
    bool on_windows = text_equal(os_name, "windows");
    const char *moved = any_variable(search, on_windows ? "APPDATA" : "XDG_CONFIG_HOME");
    cleanup_free char *usual = path_join(search->query->home, ".config");
    return usual ? add_file(search, moved ? moved : usual, name) : -1;
}

/* The last value in the first file that has the key. Both results stay NULL if none does. */
static int look_up(const struct registry_search *search, const char *key, char **value,
                   const char **file)
{
    for (size_t i = 0; i < search->files.count; i++) {
        const struct text_file *settings = search->files.items[i];
        const char *rest = settings->text, *last = NULL;
        size_t length = 0, last_length = 0;
        for (const char *next; (next = settings_next_value(&rest, key, &length));
             last_length = length)
            last = next;
        if (!last)
            continue;
        if (file)
            *file = settings->path;
        return (*value = text_slice(last, last_length)) ? 0 : -1;
    }
    return 0;
}

/* npm takes the token of the longest path that the registry's URL starts with. */
static int find_npm_token(const struct registry_search *search, struct registry *registry)
{
    const char *url = strstr(registry->url, "//");
    cleanup_free char *value = NULL;
    const char *file = NULL;
    size_t length = strlen("//") + strcspn(url + strlen("//"), "/");
    for (size_t parts = 0; url[length] && parts < MAX_TOKEN_PATH_PARTS; parts++)
        length += 1 + strcspn(url + length + 1, "/");
    if (url[length] && url[length + 1] &&
        settings_note(
            search->notes,
            text_format("a token is looked up by only the first %d parts of a registry's path",
                        MAX_TOKEN_PATH_PARTS)) < 0)
        return -1;
    for (; length > strlen("//") && !value; length--) {
        if (url[length] != '/' && (url[length] || url[length - 1] == '/'))
            continue;
        free(registry->token_key);
        registry->token_key = text_format("%.*s/:_authToken", (int)length, url);
        if (!registry->token_key || look_up(search, registry->token_key, &value, &file) < 0)
            return -1;
    }
    if (!value) {
        free_pointer(&registry->token_key);
        return 0;
    }
    if (text_match("${*}", value, false) &&
        !(registry->token_variable = text_slice(value + 2, strcspn(value + 2, "?}"))))
        return -1;
    return (registry->token_file = strdup(file)) ? 0 : -1;
}

static int add_npm_scope(struct registry_search *search)
{
    const struct launch *launch = search->query->launch;
    if (launch->kind != LAUNCH_NPM || *launch->name != '@')
        return 0;
    cleanup_free char *url = NULL;
    cleanup_free char *variable =
        text_format("npm_config_%.*s:registry", (int)strcspn(launch->name, "/"), launch->name);
    if (!variable || look_up(search, text_after(variable, "npm_config_"), &url, NULL) < 0)
        return -1;
    return url ? add_registry(search, url, variable, false) : 0;
}

static int find_npm(struct registry_search *search)
{
    const char *home = search->query->home;
    const char *user = any_variable(search, "npm_config_userconfig");
    const char *prefix = any_variable(search, "npm_config_prefix");
    cleanup_free char *url = NULL;
    user = user ? user : any_variable(search, "NPM_CONFIG_USERCONFIG");
    if (add_file(search, search->query->directory, ".npmrc") < 0 ||
        add_file(search, home, user ? user : ".npmrc") < 0 ||
        add_file(search, prefix ? prefix : "/usr/local", "etc/npmrc") < 0 ||
        add_file(search, "/etc", "npmrc") < 0 || look_up(search, "registry", &url, NULL) < 0 ||
        default_from_line(search, WORDS("--registry"),
                          WORDS("npm_config_registry", "NPM_CONFIG_REGISTRY")) < 0 ||
        add_default(search, url, "npm_config_registry") < 0 ||
        add_default(search, "https://registry.npmjs.org/", NULL) < 0 || add_npm_scope(search) < 0)
        return -1;
    /* The token of the public registry is for publishing, and no download needs it. */
    for (size_t i = 0; i < search->found->count; i++) {
        struct registry *registry = search->found->items[i];
        if ((i > 0 || !strstr(registry->url, "//registry.npmjs.org")) &&
            find_npm_token(search, registry) < 0)
            return -1;
    }
    return 0;
}

static int add_uv_indexes(struct registry_search *search, const struct syntax_node *root)
{
    const struct syntax_node *indexes = syntax_member(root, "index");
    const struct syntax_node *extra = syntax_member(root, "extra-index-url");
    for (size_t i = 0; i < syntax_count(indexes); i++) {
        const struct syntax_node *index = syntax_child(indexes, i);
        const struct syntax_node *flag = syntax_member(index, "default");
        const char *url = syntax_string(syntax_member(index, "url"));
        bool is_default = flag && flag->text && text_equal(flag->text, "true");
        if (is_default
                ? add_default(search, url, "UV_DEFAULT_INDEX") < 0
                : !syntax_member(index, "explicit") && add_each_word(search, url, "UV_INDEX") < 0)
            return -1;
    }
    for (size_t i = 0; i < syntax_count(extra); i++)
        if (add_each_word(search, syntax_string(syntax_child(extra, i)), "UV_INDEX") < 0)
            return -1;
    return add_default(search, syntax_string(syntax_member(root, "index-url")), "UV_DEFAULT_INDEX");
}

static int read_uv_file(struct registry_search *search, const struct text_file *file)
{
    __attribute__((cleanup(syntax_tree_free))) struct syntax_tree tree = {0};
    struct error error;
    if (syntax_parse(&toml_syntax, file->path, file->text, &tree, &error) < 0)
        return settings_note_unread(search->notes, &error);
    return add_uv_indexes(search, tree.root);
}

static int find_uv(struct registry_search *search)
{
    if (default_from_line(search, WORDS("--default-index", "--index-url", "-i"),
                          WORDS("UV_DEFAULT_INDEX", "UV_INDEX_URL")) < 0 ||
        add_each_word(search, os_getenv("UV_INDEX"), "UV_INDEX") < 0 ||
        add_each_word(search, os_getenv("UV_EXTRA_INDEX_URL"), "UV_INDEX") < 0 ||
        add_file(search, search->query->home, any_variable(search, "UV_CONFIG_FILE")) < 0 ||
        add_user_file(search, "uv/uv.toml") < 0 || add_file(search, "/etc", "uv/uv.toml") < 0)
        return -1;
    for (size_t i = 0; i < search->files.count; i++)
        if (read_uv_file(search, search->files.items[i]) < 0)
            return -1;
    return 0;
}

static int find_pip(struct registry_search *search)
{
    const char *home = search->query->home;
    const char *extra = os_getenv("PIP_EXTRA_INDEX_URL");
    cleanup_free char *url = NULL;
    cleanup_free char *urls = NULL;
    if (add_file(search, home, any_variable(search, "PIP_CONFIG_FILE")) < 0 ||
        add_user_file(search, text_equal(os_name, "windows") ? "pip/pip.ini" : "pip/pip.conf") <
            0 ||
        add_file(search, home, ".pip/pip.conf") < 0 || add_file(search, "/etc", "pip.conf") < 0 ||
        look_up(search, "index-url", &url, NULL) < 0 ||
        look_up(search, "extra-index-url", &urls, NULL) < 0 ||
        default_from_line(search, WORDS("--index-url", "-i"), WORDS("PIP_INDEX_URL")) < 0 ||
        add_default(search, url, "PIP_INDEX_URL") < 0)
        return -1;
    return add_each_word(search, extra ? extra : urls, "PIP_EXTRA_INDEX_URL");
}

/* PyPI serves its files from a second host. */
static int add_pypi(struct registry_search *search)
{
    bool uses_pypi = !search->has_default;
    for (size_t i = 0; i < search->found->count; i++)
        uses_pypi |=
            strstr(((struct registry *)search->found->items[i])->url, "//pypi.org/") != NULL;
    if (add_default(search, "https://pypi.org/simple", NULL) < 0)
        return -1;
    return uses_pypi ? add_registry(search, "https://files.pythonhosted.org/", NULL, false) : 0;
}

int registries_find(const struct registry_query *query, struct list *registries, struct list *notes)
{
    struct registry_search search = {query, registries, notes};
    enum installer installer = query->launch->installer;
    int result = 0;
    if (installer == INSTALLER_NPM)
        result = find_npm(&search);
    else if (installer != INSTALLER_NONE)
        result =
            (installer == INSTALLER_UV ? find_uv : find_pip)(&search) < 0 ? -1 : add_pypi(&search);
    for (size_t i = 0; i < search.files.count; i++)
        text_file_free(search.files.items[i]);
    list_free(&search.files);
    return result;
}

void registries_free(struct list *registries)
{
    for (size_t i = 0; i < registries->count; i++) {
        struct registry *registry = registries->items[i];
        free(registry->url);
        free(registry->variable);
        free(registry->token_key);
        free(registry->token_file);
        free(registry->token_variable);
    }
    list_free(registries);
}
