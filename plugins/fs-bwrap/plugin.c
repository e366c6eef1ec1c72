#include "lib/plugin.h"

static int open_plugin(const struct warden_host *host, void **state)
{
    (void)state;
    return host->error(host, NULL, "this build cannot make a sandbox");
}

const struct warden_plugin *warden_plugin_v1(void)
{
    static const struct warden_plugin plugin = {
        PLUGIN_HEAD("fs-bwrap", WARDEN_KIND_FILESYSTEM),
        .summary = "Builds the sandbox with bubblewrap, from the granted files alone",
        .open = open_plugin,
    };
    return &plugin;
}
