/*
 * The input is the text of a .pth file or of a setuptools finder. It is read once in an environment
 * of the user's, and once in one that lies in a write grant. A temporary folder stands for "/".
 */
#include "linux/path_plan/editable_installs.h"

#include <fcntl.h>

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "tests/fuzz/temporary_root.h"

#define HOME "/h/u"
#define WRITE_GRANT "/w"
#define SITE "/lib/python3/site-packages"

static const struct root_entry entries[] = {
    {S_IFDIR, "e"},
    {S_IFDIR, "e/lib"},
    {S_IFDIR, "e/lib/python3"},
    {S_IFDIR, "e" SITE},
    {S_IFLNK, "e" SITE "/0.pth", "/w/e" SITE "/a.pth"},
    {S_IFIFO, "e" SITE "/1.pth"},
    {S_IFDIR, "h"},
    {S_IFDIR, "h/u"},
    {S_IFREG, "h/__init__.py"},
    {S_IFREG, "h/u/__init__.py"},
    {S_IFDIR, "unnamed"},
    {S_IFREG, "unnamed/m.py"},
    {S_IFDIR, "p"},
    {S_IFDIR, "p/a"},
    {S_IFREG, "p/a/__init__.py"},
    {S_IFDIR, "p/a.egg-info"},
    {S_IFDIR, "p/src"},
    {S_IFREG, "p/m.py"},
    {S_IFREG, "p/notes"},
    {S_IFIFO, "p/f.py"},
    {S_IFLNK, "p/link", "/unnamed"},
    {S_IFLNK, "p/link.py", "../unnamed/m.py"},
    {S_IFLNK, "l", "p"},
    {S_IFLNK, "o", "o"},
    {S_IFDIR, "w"},
    {S_IFLNK, "w/l", "/unnamed"},
    {S_IFLNK, "w/src", "../unnamed"},
    {S_IFDIR, "w/e"},
    {S_IFDIR, "w/e/lib"},
    {S_IFDIR, "w/e/lib/python3"},
    {S_IFDIR, "w/e" SITE},
};

int __real_os_list_directory(const char *path, struct list *names);
int __wrap_os_list_directory(const char *path, struct list *names);
int __wrap_access(const char *path, int mode);

int __wrap_os_list_directory(const char *path, struct list *names)
{
    char link[32];
    cleanup_fd int fd = temporary_root_open(path, O_PATH, 0);
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return fd < 0 ? -1 : __real_os_list_directory(link, names);
}

/* Each file there can be read. */
int __wrap_access(const char *path, int mode)
{
    (void)mode;
    cleanup_fd int fd = temporary_root_open(path, O_PATH, 0);
    return fd < 0 ? -1 : 0;
}

static void notice(const struct warden_host *host, const struct warden_rule *rule,
                   const char *message)
{
    (void)host, (void)rule;
    if (!strstr(message, "filesystem.read"))
        abort();
}

/* Only the user's own word leads beyond a project's modules, and nothing leads to the home. */
static void check_mount(const struct mount_entry *mount, const char *text)
{
    char opened[PATH_MAX];
    if (mount->writable || !mount->is_user_source || path_below(mount->path, HOME) ||
        !temporary_root_path(mount->fd, opened) || !text_equal(opened, mount->path))
        abort();
    if (path_below("/unnamed", mount->path) && !strstr(text, "unnamed") && !strstr(text, "link"))
        abort();
    if (path_below(mount->path, "/p/notes") && !strstr(text, "MAPPING"))
        abort();
}

static void check_environment(const char *root, const char *text)
{
    const struct warden_run run = {.home = HOME};
    const struct warden_host host = {.run = &run, .notice = notice};
    struct path_plan plan = {&host, .home = strdup(HOME)};
    if (!plan.home || list_add_text(&plan.writable, WRITE_GRANT) < 0 ||
        editable_installs_expose(&plan, root) < 0 || mount_table_finish(&plan.mount_table) < 0)
        abort();
    if (path_below(WRITE_GRANT, root) && plan.mount_table.steps.count > 0)
        abort();
    for (size_t i = 0; i < plan.mount_table.mounts.count; i++)
        check_mount(plan.mount_table.mounts.items[i], text);
    plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_files;
    cleanup_buffer struct buffer text = {0};
    if (!has_files)
        temporary_root_add(entries, COUNT(entries));
    has_files = true;
    buffer_add(&text, data, size);
    temporary_root_write("e" SITE "/__editable___a_finder.py", data, size);
    temporary_root_write("w/e" SITE "/a.pth", data, size);
    check_environment("/e", buffer_string(&text));
    check_environment("/w/e", buffer_string(&text));
    return 0;
}
