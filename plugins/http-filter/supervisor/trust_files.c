/* Which roots are trusted, and the files and variables that add the run's authority to them. */
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "plugins/http-filter/supervisor/certificate_formats.h"
#include "plugins/http-filter/supervisor/platform.h"

#define LARGEST_BUNDLE (16u << 20)
/* Of all the folders in SSL_CERT_DIR. A system's own has about 300 entries, and under 1 MiB. */
#define MOST_DIRECTORY_ENTRIES 10000
#define MOST_DIRECTORY_MIB 128u
/* The files take in those that the policy names, so they outrank env.set. */
#define RANK_TRUST (WARDEN_RANK_POLICY + 1)
#define JAVA_OPTIONS "JAVA_TOOL_OPTIONS"

static const char *const file_names[TRUST_FILE_COUNT] = {"bundle.pem", "node-extra.pem",
                                                         "java.jks"};

static const char *const system_directories[] = {"/etc/ssl/certs", "/etc/pki/tls/certs", NULL};

/* Node adds its file to its own roots, and parses it at each start. The others replace theirs. */
static const struct {
    const char *name;
    enum trust_file file;
} variables[] = {
    {"NODE_EXTRA_CA_CERTS", TRUST_NODE}, {"DENO_CERT", TRUST_NODE},
    {"SSL_CERT_FILE", TRUST_BUNDLE},     {"REQUESTS_CA_BUNDLE", TRUST_BUNDLE},
    {"CURL_CA_BUNDLE", TRUST_BUNDLE},    {"GIT_SSL_CAINFO", TRUST_BUNDLE},
    {"AWS_CA_BUNDLE", TRUST_BUNDLE},     {"PIP_CERT", TRUST_BUNDLE},
    {"HTTPLIB2_CA_CERTS", TRUST_BUNDLE}, {"NIX_SSL_CERT_FILE", TRUST_BUNDLE},
};

struct directory_totals {
    size_t entries;
    uint64_t bytes;
};

/*
 * Takes an allocated path. What is no regular file is skipped, as the clients skip it. Returns how
 * many more bytes there are to read, or -1.
 */
static int64_t add_path(struct list *paths, char *allocated)
{
    cleanup_free char *path = allocated;
    struct os_status status;
    if (!path)
        return -1;
    if (os_stat(path, &status) < 0 || status.kind != OS_FILE)
        return 0;
    cleanup_free char *real = os_real_path(path);
    if (real && list_has_text(paths, real))
        return 0;
    if (list_give(paths, steal(&real)) < 0)
        return -1;
    return status.size < LARGEST_BUNDLE ? (int64_t)status.size : LARGEST_BUNDLE;
}

/* The sandbox must not add a root for the next run, which would let it choose who gets the value.
 */
static int protect(struct http_filter *filter, const char *path)
{
    return plugin_add_path(filter->host, &filter->owned, path, WARDEN_PATH_PROTECT,
                           "certificates that decide who gets a credential");
}

static int add_file(struct http_filter *filter, const char *value, enum trust_file file)
{
    struct list *paths = filter->trust.paths;
    if (!value || !*value)
        return 0;
    cleanup_free char *path = path_clean(filter->host->run->directory, value);
    if (!path || add_path(&paths[TRUST_BUNDLE], strdup(path)) < 0 ||
        add_path(&paths[file], strdup(path)) < 0)
        return -1;
    return text_among(path, system_bundles) ? 0 : protect(filter, path);
}

/* A folder's protection does not follow the links in it, such as those of `openssl rehash`. */
static int protect_if_link(struct http_filter *filter, const char *directory, const char *name)
{
    cleanup_free char *path = path_join(directory, name);
    if (!path)
        return -1;
    cleanup_free char *real = os_real_path(path);
    return real && text_equal(real, path) ? 0 : protect(filter, path);
}

static int add_directory(struct http_filter *filter, const char *directory,
                         struct directory_totals *totals, struct error *error)
{
    cleanup_list struct list names = {0};
    cleanup_free char *real = os_real_path(directory);
    if (protect(filter, directory) < 0)
        return error_memory(error);
    /* /usr/lib/ssl/certs, for one, is a link to the system's own. */
    if (real && text_among(real, system_directories))
        return 0;
    if (os_list_directory(directory, &names) < 0 && errno == ENOMEM)
        return error_memory(error);
    if ((totals->entries += names.count) > MOST_DIRECTORY_ENTRIES)
        return error_set(error, "%s: the folders in SSL_CERT_DIR have over %d entries", directory,
                         MOST_DIRECTORY_ENTRIES);
    for (const char *const *name = list_strings(&names); *name; name++) {
        int64_t bytes = add_path(&filter->trust.paths[TRUST_BUNDLE], path_join(directory, *name));
        if (bytes < 0 || protect_if_link(filter, directory, *name) < 0)
            return error_memory(error);
        if ((totals->bytes += (uint64_t)bytes) > MOST_DIRECTORY_MIB << 20)
            return error_set(error, "%s: the folders in SSL_CERT_DIR have over %u MiB of files",
                             directory, MOST_DIRECTORY_MIB);
    }
    return 0;
}

/* SSL_CERT_DIR is written like PATH. The system's own directory repeats its bundle. */
static int add_directories(struct http_filter *filter, const char *value,
                           struct directory_totals *totals, struct error *error)
{
    const char *separator = text_equal(os_name, "windows") ? ";" : ":";
    while (value && *(value += strspn(value, separator))) {
        cleanup_free char *given = text_slice(value, strcspn(value, separator));
        cleanup_free char *directory =
            given ? path_clean(filter->host->run->directory, given) : NULL;
        if (!directory)
            return error_memory(error);
        value += strlen(given);
        if (text_among(directory, system_directories))
            continue;
        if (add_directory(filter, directory, totals, error) < 0)
            return -1;
    }
    return 0;
}

static const char *policy_value(const struct warden_host *host, const char *name)
{
    const struct warden_rule *rule = NULL;
    for (size_t i = 0; (rule = host->rule(host, "env.set", i)); i++)
        if (text_after(rule->value, name) == strchr(rule->value, '='))
            return rule->value + strlen(name) + 1;
    return NULL;
}

static int add_system_bundle(struct trust *trust)
{
    struct list *paths = &trust->paths[TRUST_BUNDLE];
    for (const char *const *path = system_bundles; *path && !paths->count; path++) {
        if (add_path(paths, strdup(*path)) < 0)
            return -1;
        trust->system_bundle = paths->count ? *path : NULL;
    }
    return 0;
}

static int locate_files(struct http_filter *filter)
{
    for (enum trust_file file = 0; file < TRUST_FILE_COUNT; file++) {
        char *path = trust_locate(filter->host, file_names[file]);
        if (!path)
            return WARDEN_ERROR;
        if (!(filter->trust.shown_at[file] = config_keep(&filter->config, path)))
            return plugin_error(filter->host, NULL, "out of memory");
    }
    return WARDEN_OK;
}

int trust_plan(struct http_filter *filter)
{
    const struct warden_host *host = filter->host;
    const char *const *shown_at = filter->trust.shown_at;
    if (locate_files(filter) < 0)
        return WARDEN_ERROR;
    int result = add_system_bundle(&filter->trust);
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *name = variables[i].name;
        result |= add_file(filter, plugin_getenv(host, name), variables[i].file);
        result |= add_file(filter, policy_value(host, name), variables[i].file);
        result |= plugin_add_variable(host, &filter->owned, name, shown_at[variables[i].file],
                                      RANK_TRUST);
    }
    struct directory_totals totals = {0};
    struct error error;
    if (add_directories(filter, plugin_getenv(host, "SSL_CERT_DIR"), &totals, &error) < 0 ||
        add_directories(filter, policy_value(host, "SSL_CERT_DIR"), &totals, &error) < 0)
        return plugin_error(host, NULL, "%s", error.message);
    result |= trust_plan_delivery(filter);
    /* Java reads none of those variables. Options that are passed on come last, and so win. */
    const struct warden_variable *passed = plugin_find_variable(host, JAVA_OPTIONS);
    const char *quote = strpbrk(shown_at[TRUST_JAVA], " '") ? "\"" : "";
    cleanup_free char *options = text_format(
        "-Djavax.net.ssl.trustStore=%s%s%s%s%s", quote, shown_at[TRUST_JAVA], quote,
        passed && passed->value ? " " : "", passed && passed->value ? passed->value : "");
    if (result < 0 || !options)
        return plugin_error(host, NULL, "out of memory");
    return plugin_add_variable(host, &filter->owned, JAVA_OPTIONS, options, RANK_TRUST);
}

static void read_files(struct http_filter *filter, enum trust_file file)
{
    struct trust *trust = &filter->trust;
    for (const char *const *path = list_strings(&trust->paths[file]); *path; path++) {
        cleanup_buffer struct buffer text = {0};
        struct error error;
        if (file_read(*path, LARGEST_BUNDLE, &text, &error) == 0)
            pem_copy_certificates(&trust->contents[file], buffer_string(&text));
        else if (file == TRUST_BUNDLE)
            plugin_notice(filter->host, NULL, "skipping certificates: %s", error.message);
    }
}

int trust_read_roots(struct http_filter *filter)
{
    struct buffer *contents = filter->trust.contents;
    if (trust_add_system_store(filter->host, &contents[TRUST_BUNDLE]) < 0)
        return WARDEN_ERROR;
    read_files(filter, TRUST_BUNDLE);
    read_files(filter, TRUST_NODE);
    jks_add_pem(&contents[TRUST_JAVA], buffer_string(&contents[TRUST_BUNDLE]));
    return contents[TRUST_BUNDLE].failed ? plugin_error(filter->host, NULL, "out of memory")
                                         : WARDEN_OK;
}

int trust_add_authority(struct http_filter *filter, const void *certificate, size_t length)
{
    struct trust *trust = &filter->trust;
    struct span der = {certificate, length};
    pem_add_certificate(&trust->contents[TRUST_BUNDLE], der);
    pem_add_certificate(&trust->contents[TRUST_NODE], der);
    jks_add_certificate(&trust->contents[TRUST_JAVA], der);
    for (enum trust_file file = 0; file < TRUST_FILE_COUNT; file++)
        if (trust->contents[file].failed)
            return plugin_error(filter->host, NULL, "out of memory");
    return trust_deliver(filter);
}

int trust_describe(const struct http_filter *filter)
{
    static const char reason[] = "set by http-filter, so that its certificates are trusted";
    int result = plugin_describe_variable(filter->host, JAVA_OPTIONS, reason);
    for (size_t i = 0; i < COUNT(variables); i++)
        result |= plugin_describe_variable(filter->host, variables[i].name, reason);
    return result;
}

void trust_free(struct trust *trust)
{
    for (size_t file = 0; file < TRUST_FILE_COUNT; file++) {
        list_free(&trust->paths[file]);
        buffer_free(&trust->contents[file]);
    }
    trust_free_delivery(trust);
}
