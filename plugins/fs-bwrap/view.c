#include "plugins/fs-bwrap/view.h"

#include <limits.h>

const struct view_mount *view_find(const struct view *view, const char *path)
{
    char prefix[PATH_MAX];
    size_t length = strnlen(path, sizeof prefix - 1);
    memcpy(prefix, path, length);
    /* No mount has so long a name, so a component that was cut short is dropped. */
    while (length > 0 && path[length] != '\0' && path[length] != '/')
        length--;
    while (length > 0) {
        prefix[length] = '\0';
        const struct view_mount *mount = table_find(&view->by_path, prefix);
        if (mount)
            return mount;
        while (length > 0 && prefix[length] != '/')
            length--;
    }
    return NULL;
}
