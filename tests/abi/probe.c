/* Makes every type of the ABI reachable from one exported function, for abidiff. */
#include <warden/plugin.h>

struct probe {
    const struct warden_plugin *(*entry)(void);
    struct warden_variable *variable;
    struct warden_path *path;
    struct warden_file *file;
    struct warden_namespaces *namespaces;
    struct warden_bridge *bridge;
    struct warden_container *container;
    struct warden_stdio *stdio;
    struct warden_substitution *substitution;
};

WARDEN_EXPORT int probe_has_entry(const struct probe *probe);

int probe_has_entry(const struct probe *probe)
{
    return probe->entry != NULL;
}
