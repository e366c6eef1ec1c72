/* A plugin for the next major version of the ABI. */
#include <warden/plugin.h>

WARDEN_EXPORT const void *warden_plugin_v2(void);

const void *warden_plugin_v2(void)
{
    return "a descriptor of unknown shape";
}
