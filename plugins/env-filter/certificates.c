#include "plugins/env-filter/certificates.h"

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

enum {
    LARGEST_BUNDLE = 16 << 20
};

static const char *const file_variables[] = {
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    NULL,
};

/* In a directory, OpenSSL looks up hashed names, and Go reads every file. */
static const char *const certificate_names[] = {"????????.*", "*.pem", "*.crt", "*.cer", NULL};

static bool is_public_label(const char *label)
{
    return text_after(label, "CERTIFICATE-----") || text_after(label, "TRUSTED CERTIFICATE-----") ||
           text_after(label, "X509 CRL-----");
}

/* Whether the text has PEM blocks, and each is a certificate or a revocation list. */
static bool has_only_certificates(const char *text)
{
    static const char begin[] = "-----BEGIN ";
    bool found = false;
    while ((text = strstr(text, begin))) {
        text += strlen(begin);
        if (!is_public_label(text))
            return false;
        found = true;
    }
    return found;
}

static bool is_certificate_file(const struct warden_host *host, const char *path)
{
    cleanup_buffer struct buffer contents = {0};
    struct os_status status;
    struct error error;
    if (os_stat(path, &status) < 0 || status.kind != OS_FILE)
        return false;
    if (file_read(path, LARGEST_BUNDLE, &contents, &error) < 0) {
        if (error.code == EFBIG)
            plugin_notice(host, NULL,
                          "the certificates in %s are over the limit of %d MiB, so only a grant "
                          "makes them readable",
                          path, LARGEST_BUNDLE >> 20);
        return false;
    }
    /* A NUL would hide the rest from the search for a key. */
    const char *text = buffer_string(&contents);
    return strlen(text) == contents.length && has_only_certificates(text);
}

/* The clean path is the one checked, since after a link ".." can make it another file. */
static int add_file(const struct warden_host *host, const char *directory, const char *name,
                    struct list *paths)
{
    cleanup_free char *path = path_clean(directory, name);
    if (!path)
        return -1;
    return is_certificate_file(host, path) ? list_give(paths, steal(&path)) : 0;
}

static int add_directory(const struct warden_host *host, const char *directory, struct list *paths)
{
    cleanup_list struct list names = {0};
    if (!path_is_absolute(directory))
        return 0;
    if (os_list_directory(directory, &names) < 0)
        return errno == ENOMEM ? -1 : 0;
    for (const char *const *name = list_strings(&names); *name; name++)
        if (text_match_any(certificate_names, *name) && add_file(host, directory, *name, paths) < 0)
            return -1;
    return 0;
}

/* SSL_CERT_DIR is a list, written like PATH. */
static int add_directories(const struct warden_host *host, const char *value, struct list *paths)
{
    const char *separator = text_equal(os_name, "windows") ? ";" : ":";
    while (*(value += strspn(value, separator))) {
        cleanup_free char *directory = text_slice(value, strcspn(value, separator));
        if (!directory || add_directory(host, directory, paths) < 0)
            return -1;
        value += strlen(directory);
    }
    return 0;
}

int certificates_find(const struct warden_host *host, const char *variable, const char *value,
                      struct list *paths)
{
    if (text_equal(variable, "SSL_CERT_DIR"))
        return add_directories(host, value, paths);
    if (text_among(variable, file_variables) && path_is_absolute(value))
        return add_file(host, value, value, paths);
    return 0;
}
