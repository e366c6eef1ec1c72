#include "linux/path_plan/editable_installs.h"

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/plugin/plugin_support.h"

enum {
    MAX_FILE = 256 << 10,
    MAX_FILES = 1024,
    MAX_PATHS = 1024, /* that the files of one environment name together */
};

/* `pointer` is the file that named the path. */
static int expose_source(struct path_plan *plan, const char *pointer, const char *path)
{
    cleanup_resolved_path struct resolved_path resolved = {0};
    if (symlink_resolve(&resolved, path, &plan->error) < 0)
        return -1;
    if (resolved.missing || path_below(resolved.real, plan->home))
        return 0;
    if (plan_is_writable(plan, pointer) || plan_untrusted_link(plan, &resolved)) {
        plan_notice_untrusted(plan, resolved.real);
        return 0;
    }
    return plan_expose_source(plan, &resolved, "an editable Python install");
}

/* A directory on sys.path is often a project's root, of which only the modules are needed. */
static int expose_modules(struct path_plan *plan, const char *pointer, const char *directory)
{
    cleanup_list struct list paths = {0};
    if (text_ends(directory, "/src") || plan_is_writable(plan, pointer))
        return expose_source(plan, pointer, directory);
    if (plan_glob(plan, directory, "*/__init__.py", &paths) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++)
        *strrchr(paths.items[i], '/') = '\0';
    if (plan_glob(plan, directory, "*.py", &paths) < 0 ||
        plan_glob(plan, directory, "*.egg-info", &paths) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        /* A link in a project may lead anywhere. */
        if (lstat(paths.items[i], &status) == 0 && !S_ISLNK(status.st_mode) &&
            expose_source(plan, pointer, paths.items[i]) < 0)
            return -1;
    }
    return 0;
}

/* setuptools writes `MAPPING = {'name': '/path/name', ...}`, where a module lacks its ".py". */
static int expose_mapping(struct path_plan *plan, const char *pointer, const char *line,
                          size_t *paths)
{
    for (const char *path = line; (path = strstr(path, ": '/")) && ++*paths <= MAX_PATHS;) {
        path += strlen(": '");
        int length = (int)strcspn(path, "'");
        cleanup_free char *package = text_slice(path, (size_t)length);
        cleanup_free char *module = text_format("%.*s.py", length, path);
        if (!package || !module)
            return error_memory(&plan->error);
        if (expose_source(plan, pointer, package) < 0 || expose_source(plan, pointer, module) < 0)
            return -1;
    }
    return 0;
}

/* `paths` counts those that were named so far. */
static int follow_file(struct path_plan *plan, const char *path, size_t *paths)
{
    cleanup_resolved_path struct resolved_path file = {0};
    cleanup_buffer struct buffer text = {0};
    if (symlink_resolve(&file, path, &plan->error) < 0)
        return -1;
    if (file.missing || !S_ISREG(file.status.st_mode) || access(file.real, R_OK) < 0 ||
        plan_untrusted_link(plan, &file))
        return 0;
    if (file.status.st_size > MAX_FILE) {
        plugin_notice(plan->host, NULL,
                      "%s is over the limit of %d KiB, so the packages that it names stay out of "
                      "the sandbox; add them to filesystem.read",
                      path, MAX_FILE >> 10);
        return 0;
    }
    if (file_read(file.real, MAX_FILE, &text, &plan->error) < 0)
        return -1;
    char *position = NULL;
    for (char *line = text.data ? strtok_r(text.data, "\r\n", &position) : NULL; line;
         line = strtok_r(NULL, "\r\n", &position))
        if ((line[0] == '/' && ++*paths <= MAX_PATHS &&
             expose_modules(plan, file.real, line) < 0) ||
            (text_after(line, "MAPPING") && expose_mapping(plan, file.real, line, paths) < 0))
            return -1;
    return 0;
}

int editable_installs_expose(struct path_plan *plan, const char *root)
{
    cleanup_list struct list files = {0};
    if (plan_glob(plan, root, "lib/python3*/site-packages/*.pth", &files) < 0 ||
        plan_glob(plan, root, "lib/python3*/site-packages/__editable__*_finder.py", &files) < 0)
        return -1;
    size_t paths = 0;
    list_sort_text(&files);
    for (size_t i = 0; i < files.count && i < MAX_FILES && paths <= MAX_PATHS; i++)
        if (follow_file(plan, files.items[i], &paths) < 0)
            return -1;
    if (files.count > MAX_FILES || paths > MAX_PATHS)
        plugin_notice(plan->host, NULL,
                      "the editable installs of %s are over the limit of %d files or %d paths, so "
                      "the rest stay out of the sandbox; add them to filesystem.read",
                      root, MAX_FILES, MAX_PATHS);
    return 0;
}
