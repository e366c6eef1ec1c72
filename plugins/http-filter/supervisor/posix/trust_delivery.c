/* The spawner shows the files, which exist only in the sandbox. */
#include "lib/os/path.h"
#include "plugins/http-filter/supervisor/platform.h"

const char *const system_bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                      "/etc/pki/tls/certs/ca-bundle.crt",
                                      "/etc/ssl/ca-bundle.pem",
                                      "/etc/ssl/cert.pem",
                                      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                      NULL};

/* An item, and the file that it shows. */
struct trust_item {
    struct warden_file file;
    enum trust_file shows;
};

int trust_add_system_store(const struct warden_host *host, struct buffer *roots)
{
    (void)host, (void)roots;
    return WARDEN_OK;
}

char *trust_locate(const struct warden_host *host, const char *name)
{
    char *path = path_join("/run/warden-tls", name);
    if (!path)
        plugin_error(host, NULL, "out of memory");
    return path;
}

static int add_item(struct http_filter *filter, const char *path, enum trust_file shows)
{
    struct trust_item *item = list_new(&filter->trust.delivered, sizeof *item);
    if (!item)
        return -1;
    *item = (struct trust_item){{{sizeof item->file, .type = WARDEN_ITEM_LATE_FILE}, path}, shows};
    return filter->host->add(filter->host, &item->file.item);
}

/* The system's file is replaced too, for a child that is started without the variables. */
int trust_plan_delivery(struct http_filter *filter)
{
    const struct trust *trust = &filter->trust;
    int result = trust->system_bundle ? add_item(filter, trust->system_bundle, TRUST_BUNDLE) : 0;
    for (enum trust_file file = 0; file < TRUST_FILE_COUNT; file++)
        result |= add_item(filter, trust->shown_at[file], file);
    return result;
}

int trust_deliver(struct http_filter *filter)
{
    const struct trust *trust = &filter->trust;
    for (size_t i = 0; i < trust->delivered.count; i++) {
        struct trust_item *item = trust->delivered.items[i];
        item->file.contents = trust->contents[item->shows].data;
        item->file.length = trust->contents[item->shows].length;
    }
    return WARDEN_OK;
}

void trust_free_delivery(struct trust *trust)
{
    list_free(&trust->delivered);
}
