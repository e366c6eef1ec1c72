#include "cli/traces/used_variables.h"

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define WORD CAPITALS "abcdefghijklmnopqrstuvwxyz"

enum {
    MAX_FILE_BYTES = 128 * 1024 * 1024,
    MAX_SEARCHED = 4 * MAX_FILE_BYTES, /* sparse files and hard links cost the command nothing */
    MAX_NAME_BYTES = 128,
    NEARBY = 60, /* bytes between a name and the word "env" that says what it is */
};

/* Warden sets these itself, or they point at something that the sandbox does not have. */
static const char *const session_names[] = {
    "HOME",  "PWD",        "OLDPWD",      "SHLVL",     "_",         "TMPDIR",     "TMP",
    "TEMP",  "XDG_*",      "DISPLAY",     "DBUS_*",    "WAYLAND_*", "XAUTHORITY", "SSH_*",
    "GPG_*", "http_proxy", "https_proxy", "all_proxy", "no_proxy",  "ftp_proxy",  NULL,
};

/* Nearly everyone has these and many libraries mention them: only the program's own use counts. */
static const char *const common_names[] = {
    "LANG",     "LANGUAGE", "LC_*",  "TERM*",    "COLOR*",         "LS_COLORS",    "SHELL",
    "EDITOR",   "VISUAL",   "PAGER", "LESS*",    "BROWSER",        "MAIL",         "LOGNAME",
    "HOSTNAME", "CI",       "LINES", "COLUMNS",  "MANPATH",        "TMUX*",        "PS?",
    "HIST*",    "CONDA_*",  "NVM_*", "VSCODE_*", "GITHUB_ACTIONS", "?SAN_OPTIONS", "UBSAN_OPTIONS",
    NULL,
};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An interpreter's binary names hundreds of variables. These change how a program behaves. */
static const struct runtime {
    const char *const *programs;
    const char *const *names;
} runtimes[] = {
    {NAMES("node", "nodejs"), NAMES("NODE_OPTIONS", "NODE_PATH", "NODE_EXTRA_CA_CERTS")},
    {NAMES("npm-cli.js", "npx-cli.js"), NAMES("npm_config_*registry", "npm_config_*offline",
                                              "npm_config_cafile", "npm_config_strict_ssl")},
    {NAMES("python", "python?", "python?.*"),
     NAMES("PYTHONPATH", "PYTHONHOME", "PYTHONUNBUFFERED", "PYTHONUTF8", "PYTHONIOENCODING")},
    {NAMES("java"), NAMES("CLASSPATH", "JAVA_TOOL_OPTIONS")},
    {NAMES("ruby", "ruby?.*"), NAMES("RUBYLIB", "RUBYOPT", "GEM_HOME", "GEM_PATH")},
    {NAMES("perl", "perl5*"), NAMES("PERL5LIB")},
    {NAMES("deno"), NAMES("DENO_*")},
    {NAMES("bun"), NAMES("BUN_*")},
    {NAMES("ld-linux*", "ld-musl*"), NAMES("LD_LIBRARY_PATH")},
    {NAMES("sh", "bash", "dash", "zsh"), NAMES("BASH_ENV")},
};

/* The C library and OpenSSL read these for every program. */
static const char *const universal_names[] = {"TZ", "LD_LIBRARY_PATH", "SSL_CERT_FILE",
                                              "SSL_CERT_DIR", NULL};

static const char *const source_files[] = {"*.js", "*.?js",  "*.jsx", "*.ts",  "*.?ts", "*.tsx",
                                           "*.py", "*.rb",   "*.php", "*.pl",  "*.pm",  "*.lua",
                                           "*.sh", "*.bash", "*.ps1", "*.cmd", NULL};

/* How code reads the whole environment. */
static const char *const whole_environment_idioms[] = {
    "process.env)",    "...process.env",  "(process.env,",  "os.environ)", "os.environ.items",
    "os.environ.keys", "os.environ.copy", "in os.environ:", "/environ",    NULL,
};
static const char *const environment_printers[] = {"printenv", NULL};

bool variable_is_portable(const char *name)
{
    return *name && name[strspn(name, WORD)] == '\0';
}

bool variable_is_of_session(const char *name)
{
    return text_match_any(session_names, name);
}

struct variable_search {
    struct trace *trace;
    const char *path;
    enum code_kind kind;
    const char *code;
    size_t length;
};

/* Every program's code names PATH, and Warden supplies one: see note_program() for its use. */
static bool may_count_as_used(const char *name, enum code_kind kind)
{
    return !variable_is_of_session(name) && !text_match("PATH", name, true) &&
           (kind == CODE_OWN || !text_match_any(common_names, name));
}

static void mark_used(struct variable_use *variable, const char *path)
{
    if (!variable->named_in || strcmp(path, variable->named_in) < 0)
        variable->named_in = path;
}

static void mark_matching(const struct variable_search *search, const char *const *patterns)
{
    const struct hashmap *variables = &search->trace->variables;
    for (size_t i = 0; i < hashmap_count(variables); i++)
        if (text_match_any(patterns, hashmap_key(variables, i)) &&
            may_count_as_used(hashmap_key(variables, i), search->kind))
            mark_used(hashmap_value(variables, i), search->path);
}

/* process.env.NAME, os.getenv("NAME"), ENV["NAME"], `{NAME} = process.env`, $NAME, ${NAME}. */
static bool is_read_as_variable(const struct variable_search *search, size_t start, size_t end)
{
    const char *code = search->code;
    size_t before = start > 1 && code[start - 1] == '{' ? 2 : 1;
    bool has_templates = text_match_any(NAMES("*.js", "*.?js", "*.ts", "*.?ts"), search->path);
    if (start >= before && code[start - before] == '$' && !has_templates)
        return true;
    size_t last = end + NEARBY < search->length ? end + NEARBY : search->length;
    for (size_t i = start > NEARBY ? start - NEARBY : 0; i + 3 <= last; i++)
        if (text_lower(code[i]) == 'e' && text_lower(code[i + 1]) == 'n' &&
            text_lower(code[i + 2]) == 'v' && (i + 3 <= start || i >= end))
            return true;
    return false;
}

/* A literal that names are built from: env["PG" + key], env_prefix="APP_", `APP_${key}`. */
static bool is_prefix(const struct variable_search *search, size_t start, size_t end)
{
    const char *code = search->code;
    if (start == 0 || end - start < 2 || !code[start - 1] || !strchr("'\"`", code[start - 1]) ||
        strspn(code + start, CAPITALS) < end - start)
        return false;
    bool closed = code[end] == code[start - 1];
    bool continues = closed ? code[end + 1 + strspn(code + end + 1, " ")] == '+'
                            : code[end] == '{' || code[end] == '$';
    return (continues || (closed && code[end - 1] == '_')) &&
           is_read_as_variable(search, start, end);
}

static void consider_word(const struct variable_search *search, size_t start, size_t end)
{
    char word[MAX_NAME_BYTES + 2] = {0};
    memcpy(word, search->code + start, end - start);
    /* A name of one word, such as PORT or DEBUG, is as often something else. */
    bool is_distinct = strchr(word, '_') != NULL;
    struct variable_use *variable = hashmap_find(&search->trace->variables, word);
    if (variable && may_count_as_used(word, search->kind) &&
        (is_distinct || is_read_as_variable(search, start, end)))
        mark_used(variable, search->path);

    if (is_prefix(search, start, end)) {
        word[end - start] = '*';
        mark_matching(search, NAMES(word));
    } else if (is_distinct && search->kind == CODE_OWN && search->code[end] == ':' &&
               text_ends(search->path, ".py")) {
        /* Settings classes fill the field `api_url: str` from API_URL. */
        mark_matching(search, NAMES(word));
    }
}

/* Go and Rust store their strings end to end, so a name may lie inside a longer run. */
static void consider_run(const struct variable_search *search, const char *run, size_t length)
{
    const struct hashmap *variables = &search->trace->variables;
    for (size_t i = 0; memchr(run, '_', length) && i < hashmap_count(variables); i++) {
        const char *name = hashmap_key(variables, i);
        size_t size = strlen(name);
        for (size_t at = 0; at + size <= length; at++)
            if (run[at] == name[0] && memcmp(run + at, name, size) == 0 && strchr(name, '_') &&
                may_count_as_used(name, CODE_BINARY))
                mark_used(hashmap_value(variables, i), search->path);
    }
}

static void note_environment_reader(struct trace *trace, const char *path)
{
    if (!trace->environment_reader || strcmp(path, trace->environment_reader) < 0)
        trace->environment_reader = path;
}

void variables_search(struct trace *trace, const char *path, enum code_kind kind, const char *code,
                      size_t length)
{
    const struct variable_search search = {trace, path, kind, code, length};
    bool in_word[256] = {false};
    for (const char *byte = kind == CODE_BINARY ? CAPITALS : WORD; *byte; byte++)
        in_word[(unsigned char)*byte] = true;
    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && in_word[(unsigned char)code[end]])
            end++;
        if (end - start < 2)
            continue;
        if (kind == CODE_BINARY)
            consider_run(&search, code + start, end - start);
        else if (end - start <= MAX_NAME_BYTES)
            consider_word(&search, start, end);
    }
    for (const char *const *idiom = whole_environment_idioms; kind == CODE_OWN && *idiom; idiom++)
        if (strstr(code, *idiom))
            note_environment_reader(trace, path);
}

/* Returns whether the program is an interpreter, whose binary is not worth a search. */
static bool note_program(struct trace *trace, const char *path, const struct file_use *file)
{
    const struct variable_search search = {.trace = trace, .path = path, .kind = CODE_BINARY};
    mark_matching(&(struct variable_search){.trace = trace, .path = "system libraries"},
                  universal_names);
    if (text_among(path_name(path), environment_printers))
        note_environment_reader(trace, path);
    /* A program of the user's, which only the caller's PATH would find. */
    struct variable_use *variable = hashmap_find(&trace->variables, "PATH");
    if (variable && file->source == SOURCE_GRANT && path_match("**/*bin/*", path))
        mark_used(variable, path);
    char name[MAX_NAME_BYTES];
    size_t suffix = text_match("*.exe", path, true) ? strlen(".exe") : 0;
    (void)snprintf(name, sizeof name, "%.*s", (int)(strlen(path_name(path)) - suffix),
                   path_name(path));
    for (size_t i = 0; i < COUNT(runtimes); i++)
        if (text_match_any(runtimes[i].programs, name)) {
            mark_matching(&search, runtimes[i].names);
            return true;
        }
    return false;
}

/* An installed server's own code is in the directory of the script that the command names. */
static bool is_own(const struct trace *trace, const char *path, const struct file_use *file)
{
    if (file->source == SOURCE_GRANT && !path_in_package(path))
        return true;
    for (size_t i = 0; i < hashmap_count(&trace->arguments); i++) {
        const char *script = hashmap_key(&trace->arguments, i);
        size_t directory = (size_t)(path_name(script) - script);
        if (hashmap_find(&trace->files, script) &&
            text_match_any(source_files, path_name(script)) &&
            strncmp(script, path, directory) == 0 && !path_in_package(path + directory - 1) &&
            !strstr(path + directory, "lib/python"))
            return true;
    }
    return file->source == SOURCE_RUNTIME && (file->uses & USE_EXEC) && !path_in_package(path);
}

/* Leaves `code` empty for a file that is unsafe or too large. Counts down *bytes_left. */
static int read_code(const struct trace *trace, const char *path, const struct file_use *file,
                     size_t *bytes_left, struct buffer *code)
{
    struct os_status status;
    struct error error;
    cleanup_free char *real = os_real_path(file->host_path ? file->host_path : path);
    if (!real)
        return errno == ENOMEM ? -1 : 0;
    /* The trace has resolved paths, so a symlink here would make Warden read another file. */
    if (file->host_path ? path_is_sensitive(&trace->home, real, false) : !path_equal(path, real))
        return 0;
    /* The files of /proc have no size, and some of them never end. */
    if (os_stat(real, &status) < 0 || status.kind != OS_FILE || status.size == 0 ||
        status.size > MAX_FILE_BYTES || status.size > *bytes_left)
        return 0;
    *bytes_left -= (size_t)status.size;
    return file_read(real, (size_t)status.size, code, &error) < 0 && code->failed ? -1 : 0;
}

static int search_file(struct trace *trace, const char *path, const struct file_use *file,
                       size_t *bytes_left)
{
    bool ran = file->uses & USE_EXEC;
    bool is_source = text_match_any(source_files, path_name(path));
    /* A file that the program wrote, such as a dump of its environment, is not its code. */
    if (!(file->uses & USES_CONTENT) ||
        (file->source >= SOURCE_RUNTIME && file->uses & USES_CHANGE))
        return 0;
    if (ran ? note_program(trace, path, file)
            : !is_source && !hashmap_find(&trace->arguments, path))
        return 0;
    cleanup_buffer struct buffer code = {0};
    if (read_code(trace, path, file, bytes_left, &code) < 0)
        return -1;
    const char *text = buffer_string(&code);
    if (is_source || text_after(text, "#!"))
        variables_search(trace, path, is_own(trace, path, file) ? CODE_OWN : CODE_LIBRARY, text,
                         code.length);
    else if (ran)
        variables_search(trace, path, CODE_BINARY, text, code.length);
    return 0;
}

int variables_find(struct trace *trace)
{
    size_t bytes_left = MAX_SEARCHED;
    for (size_t i = 0; i < hashmap_count(&trace->files); i++)
        if (search_file(trace, hashmap_key(&trace->files, i), hashmap_value(&trace->files, i),
                        &bytes_left) < 0)
            return -1;
    /* The code of `sh -c` and `node -e` is in the command line. */
    for (size_t i = 0; i < trace->command.count; i++) {
        const char *word = trace->command.items[i];
        if (!path_is_absolute(word))
            variables_search(trace, "the command line", CODE_OWN, word, strlen(word));
    }
    for (size_t i = 0; i < hashmap_count(&trace->variables); i++) {
        const struct variable_use *variable = hashmap_value(&trace->variables, i);
        struct trace_denial denial = {.kind = grant_kind_of_key("env.allow"),
                                      .value = hashmap_key(&trace->variables, i),
                                      .reason = "withheld",
                                      .grantable = true,
                                      .secret = variable->secret};
        if (variable->named_in && !variable->passed && trace_add_denial(trace, denial) < 0)
            return -1;
    }
    return 0;
}
