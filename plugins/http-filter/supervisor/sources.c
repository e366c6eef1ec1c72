/* Reads the real values, and has the sandbox get placeholders. No message shows a value. */
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "plugins/http-filter/config/base64.h"
#include "plugins/http-filter/config/placeholder.h"
#include "plugins/http-filter/supervisor/platform.h"

/* A shorter value would be found, and replaced, in other text too. */
#define SHORTEST_VALUE 8
#define LONGEST_VALUE 16384
#define LARGEST_FILE (64u << 10)
#define LARGEST_POLICY (16u << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *find_argument(const char *const *command, const char *flag)
{
    for (; *command; command++) {
        const char *rest = text_after(*command, flag);
        if (rest && (!*rest || *rest == '='))
            return *rest ? rest + 1 : command[1];
    }
    return NULL;
}

static int fetch(const struct http_filter *filter, const struct source *source, struct buffer *out,
                 struct error *error)
{
    if (source->kind == SOURCE_FILE)
        return file_read(source->text, LARGEST_FILE, out, error);
    if (source->kind == SOURCE_COMMAND)
        return command_run(filter, source, out, error);
    bool is_variable = source->kind == SOURCE_ENV;
    const char *value = is_variable ? plugin_getenv(filter->host, source->text)
                                    : find_argument(filter->host->run->command, source->text);
    if (!value)
        return error_set(error, is_variable ? "it is not set" : "the command has no such argument");
    buffer_text(out, value);
    return 0;
}

static bool is_printable(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.start[i] < ' ' || text.start[i] > '~')
            return false;
    return true;
}

/* Without what an editor or `echo` adds around it. */
static int clean_value(struct span *value, struct error *error)
{
    if (span_starts(*value, BYTE_ORDER_MARK))
        *value = span_from(*value, strlen(BYTE_ORDER_MARK));
    while (value->length && value->start[0] && strchr(" \t\r\n", value->start[0]))
        *value = span_from(*value, 1);
    while (value->length && value->start[value->length - 1] &&
           strchr(" \t\r\n", value->start[value->length - 1]))
        value->length--;
    if (!value->length)
        return error_set(error, "it is empty");
    if (memchr(value->start, '\0', value->length))
        return error_set(error, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    if (!is_printable(*value))
        return error_set(error, "it is not one line of ASCII text");
    if (value->length < SHORTEST_VALUE || value->length > LONGEST_VALUE)
        return error_set(error, "a credential has from %d to %d characters", SHORTEST_VALUE,
                         LONGEST_VALUE);
    return 0;
}

/* Two variables with one value get one placeholder. */
static int set_value(struct filter_config *config, struct credential *credential, struct span value)
{
    const char *text = config_keep(config, text_slice(value.start, value.length));
    for (size_t i = 0; text && i < config->credentials.count; i++) {
        const struct credential *other = config->credentials.items[i];
        if (other->value && text_equal(other->value, text))
            credential->placeholder = other->placeholder;
    }
    if (text && !credential->placeholder)
        credential->placeholder = config_keep(config, placeholder_make(credential->name, text));
    credential->value = credential->placeholder ? text : NULL;
    return credential->value ? 0 : -1;
}

static int copy_bindings(struct credential *copy, const struct credential *model)
{
    *copy = (struct credential){model->name, model->origin, .is_exclusive = model->is_exclusive};
    for (size_t i = 0; i < model->hosts.count; i++) {
        struct hostname *host = list_new(&copy->hosts, sizeof *host);
        if (!host)
            return -1;
        *host = *(struct hostname *)model->hosts.items[i];
    }
    for (size_t place = 0; place < PLACE_COUNT; place++)
        for (size_t i = 0; i < model->names[place].count; i++)
            if (list_push(&copy->names[place], model->names[place].items[i]) < 0)
                return -1;
    return 0;
}

/*
 * Some servers take "email:password" in base64, and decode it. Their placeholder decodes to the
 * same user, and the password becomes a credential of its own.
 */
static int split_encoded_pair(struct filter_config *config, struct credential *credential)
{
    cleanup_buffer struct buffer pair = {0}, encoded = {0};
    if (base64_decode(&pair, span_of(credential->value)) < 0)
        return pair.failed ? -1 : 0;
    struct span password = span_of_buffer(&pair);
    struct span user = span_take(&password, ':');
    /* Any other user may be a token too, and must not reach the sandbox. */
    bool is_public = !user.length || memchr(user.start, '@', user.length);
    if (!is_public || !is_printable(span_of_buffer(&pair)) || password.length < SHORTEST_VALUE)
        return 0;
    struct credential *inner = list_new(&config->credentials, sizeof *inner);
    if (!inner || copy_bindings(inner, credential) < 0 || set_value(config, inner, password) < 0)
        return -1;
    memcpy(pair.data + user.length + 1, inner->placeholder, password.length);
    base64_encode(&encoded, span_of_buffer(&pair));
    return (credential->placeholder = config_keep(config, buffer_finish(&encoded))) ? 0 : -1;
}

static int read_source(struct http_filter *filter, const struct source *source, struct error *error)
{
    cleanup_buffer struct buffer raw = {0};
    if (fetch(filter, source, &raw, error) < 0)
        return -1;
    struct span value = span_of_buffer(&raw);
    /* Password managers print notes after the first line. */
    if (source->kind == SOURCE_COMMAND)
        value = span_take(&(struct span){value.start, value.length}, '\n');
    if (!raw.failed && clean_value(&value, error) < 0)
        return -1;
    if (raw.failed || set_value(&filter->config, source->credential, value) < 0 ||
        split_encoded_pair(&filter->config, source->credential) < 0)
        return error_memory(error);
    return 0;
}

static int substitute(struct http_filter *filter, const struct credential *credential)
{
    struct warden_substitution *item = list_new(&filter->owned, sizeof *item);
    if (!item)
        return plugin_error(filter->host, NULL, "out of memory");
    *item = (struct warden_substitution){{sizeof *item, .type = WARDEN_ITEM_SUBSTITUTION},
                                         credential->value,
                                         credential->placeholder};
    return filter->host->add(filter->host, &item->item);
}

static int add_variable(struct http_filter *filter, const struct credential *credential)
{
    return plugin_add_variable(filter->host, &filter->owned, credential->name,
                               credential->placeholder ? credential->placeholder : "",
                               WARDEN_RANK_POLICY);
}

static bool is_dry(const struct http_filter *filter)
{
    return filter->host->run->flags & WARDEN_RUN_DRY;
}

/* `check` and `why` complain of no source, but keep an argument out of what they print. */
static int use_source(struct http_filter *filter, const struct source *source)
{
    const struct credential *credential = source->credential;
    struct error error;
    if (read_source(filter, source, &error) == 0)
        return substitute(filter, credential);
    if (is_dry(filter))
        return WARDEN_OK;
    return plugin_error(filter->host, source->rule, "cannot get the credential %s from %s %s: %s",
                        credential->name, source_keys[source->kind], source->text, error.message);
}

/* A policy may be UTF-16 of either byte order, in which ASCII text has a NUL beside each byte. */
static bool may_hold(const char *path, const char *value)
{
    cleanup_buffer struct buffer bytes = {0}, text = {0};
    struct error error;
    if (file_read(path, LARGEST_POLICY, &bytes, &error) < 0)
        return true;
    for (size_t i = 0; i < bytes.length; i++)
        if (bytes.data[i])
            buffer_char(&text, bytes.data[i]);
    return text.failed || strstr(buffer_string(&text), value);
}

static int hide_policy_file(struct http_filter *filter, const char *path, const char *value)
{
    if (!path || !value || !may_hold(path, value))
        return WARDEN_OK;
    return plugin_add_path(filter->host, &filter->owned, path, WARDEN_PATH_HIDE,
                           "the policy, which holds a credential");
}

/* The policy's `command` or `env.set` may hold a value, and a grant may cover its files. */
static int hide_policy(struct http_filter *filter, const struct credential *credential)
{
    const struct warden_host *host = filter->host;
    const struct warden_rule *included = NULL;
    int result = hide_policy_file(filter, host->run->policy_path, credential->value);
    for (size_t i = 0; (included = host->rule(host, "include", i)); i++)
        result |= hide_policy_file(filter, included->value, credential->value);
    return result;
}

static int plan_source(struct http_filter *filter, struct source *source)
{
    if (source->kind == SOURCE_COMMAND)
        return source_command_plan(filter, source);
    if (source->kind == SOURCE_FILE)
        return plugin_add_path(filter->host, &filter->owned, source->text, WARDEN_PATH_HIDE,
                               "the source of a credential");
    return use_source(filter, source) < 0 ? WARDEN_ERROR : hide_policy(filter, source->credential);
}

int sources_plan(struct http_filter *filter)
{
    /* The supervisor becomes undumpable only after `spawn`, and a command may take minutes. */
    if (filter->sources.count && forbid_core_files() < 0)
        return plugin_error(filter->host, NULL, "cannot turn off core files: %s", strerror(errno));
    int result = WARDEN_OK;
    for (size_t i = 0; i < filter->sources.count; i++) {
        struct source *source = filter->sources.items[i];
        result |= plan_source(filter, source);
        if (is_dry(filter))
            result |= add_variable(filter, source->credential);
    }
    return result;
}

int sources_prepare(struct http_filter *filter)
{
    for (size_t i = 0; i < filter->sources.count; i++) {
        const struct source *source = filter->sources.items[i];
        if ((!source->credential->value && use_source(filter, source) < 0) ||
            add_variable(filter, source->credential) < 0)
            return WARDEN_ERROR;
    }
    return WARDEN_OK;
}
