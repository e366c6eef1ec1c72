/* A sink that was linked lazily, and would die at its first record. */
#include <warden/plugin.h>

int provided_by_nobody(void);

static int sink_open(const struct warden_host *host, void **state)
{
    (void)host;
    (void)state;
    return WARDEN_OK;
}

static int sink_record(void *state, const struct warden_record *record)
{
    (void)state;
    (void)record;
    return provided_by_nobody();
}

const struct warden_plugin *warden_plugin_v1(void)
{
    static const struct warden_plugin plugin = {
        .size = sizeof plugin,
        .abi_major = WARDEN_ABI_MAJOR,
        .kind = WARDEN_KIND_AUDIT,
        .name = "unbound",
        .version = "1",
        .summary = "calls a function that does not exist",
        .open = sink_open,
        .record = sink_record,
    };
    return &plugin;
}
