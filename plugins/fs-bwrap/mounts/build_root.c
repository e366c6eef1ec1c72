/* Up to verify(), this runs in a child with a mount namespace of its own: system calls alone. */
#include "plugins/fs-bwrap/mounts/build_root.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/os/posix/namespace_task.h"
#include "linux/mount_api/mount_api.h"
#include "linux/path_plan/symlink_resolve.h"
#include "plugins/fs-bwrap/mounts/dev_nodes.h"
#include "plugins/fs-bwrap/mounts/mount_each_entry.h"

struct root_builder {
    const struct mount_table *mount_table;
    const char *home; /* NULL if no mount point can be added to it */
    struct root_options options;
    const char *tmpfs_size;            /* NULL for the kernel's default */
    const struct mount_entry *current; /* the entry that is being added, if any */
    int host;                          /* the host's root, after the child's chroot */
    int tmpfs; /* where it is attached, below the FUSE root if there is one */
    int fuse;
    pid_t supervisor;
    struct sandbox *sandbox;
};

static int make_tree(const struct root_builder *builder, const struct mount_entry *entry)
{
    if (!mount_is_bind(entry))
        return mount_tree_new_tmpfs("755", "size", builder->tmpfs_size);
    cleanup_fd int tree = mount_tree_copy(builder->host, entry->source + 1, AT_RECURSIVE);
    return tree < 0 || mount_tree_restrict(tree, mount_entry_attributes(entry)) < 0
               ? -1
               : steal_fd(&tree);
}

static int create_file(const char *path)
{
    int fd = open_no_symlinks(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    cleanup_fd int parent = mkdir_parent_no_symlinks(path, 0755);
    return parent < 0 ? -1 : open_no_symlinks(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL);
}

/* In a directory of the host the mount point is there already, and none may be made. */
static bool is_in_host_directory(const struct mount_table *mount_table,
                                 const struct mount_entry *entry)
{
    const struct mount_entry *outer = mount_table_above(mount_table, entry->path);
    return outer && outer->source;
}

static bool is_in_root_tmpfs(const struct mount_table *mount_table, const struct mount_entry *entry)
{
    const struct mount_entry *outer = mount_table_above(mount_table, entry->path);
    return !outer || outer->form == FORM_DEV;
}

static int make_mount_point(const struct mount_entry *entry)
{
    return entry->is_directory ? mkdir_no_symlinks(entry->path, 0755) : create_file(entry->path);
}

static int attach(const struct mount_table *mount_table, const struct mount_entry *entry, int tree)
{
    bool exists = is_in_root_tmpfs(mount_table, entry) || is_in_host_directory(mount_table, entry);
    cleanup_fd int mount_point =
        exists ? open_no_symlinks(AT_FDCWD, entry->path, O_PATH) : make_mount_point(entry);
    return mount_point < 0 ? -1 : mount_tree_attach(tree, mount_point);
}

static int write_copy(const struct mount_entry *entry, int fd)
{
    if (entry->fd < 0)
        return file_write_all(fd, entry->file->contents, entry->file->length);
    ssize_t count = 1;
    while (count > 0)
        count = sendfile(fd, entry->fd, NULL, 1 << 24);
    return (int)count;
}

/* Only the root is both Warden's own and read-only. Anywhere else, a copy has to be a mount. */
static int mount_copy(const struct root_builder *builder, const struct mount_entry *entry)
{
    static const char scratch[] = ".warden-copy";
    cleanup_fd int fd =
        openat(builder->tmpfs, scratch, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 || write_copy(entry, fd) < 0)
        return -1;
    close_fd(&fd);
    cleanup_fd int tree = mount_tree_copy(builder->tmpfs, scratch, 0);
    if (tree < 0 || mount_tree_restrict(tree, MOUNT_ATTR_RDONLY) < 0 ||
        attach(builder->mount_table, entry, tree) < 0)
        return -1;
    return unlinkat(builder->tmpfs, scratch, 0);
}

/* In a private folder `prepare` has made it, without following what the server left there. */
static int add_placeholder(const struct mount_table *mount_table, const struct mount_entry *entry)
{
    if (is_in_host_directory(mount_table, entry))
        return 0;
    if (entry->form != FORM_LINK) {
        cleanup_fd int directory = mkdir_no_symlinks(entry->path, 0755);
        return directory < 0 ? -1 : 0;
    }
    cleanup_fd int parent = mkdir_parent_no_symlinks(entry->path, 0755);
    return parent < 0 ? -1 : symlinkat(entry->source, parent, path_name(entry->path));
}

/* The first pass: every name of the root tmpfs, which cannot be made through the FUSE root. */
static int add_name(const struct root_builder *builder, const struct mount_entry *entry)
{
    if (!is_in_root_tmpfs(builder->mount_table, entry))
        return 0;
    if (entry->form == FORM_DEV)
        return dev_nodes_create();
    if (entry->form != FORM_COPY && !mount_is_bind(entry) && entry->form != FORM_TMPFS)
        return add_placeholder(builder->mount_table, entry);
    cleanup_fd int fd = make_mount_point(entry);
    if (fd < 0)
        return -1;
    return entry->form == FORM_COPY ? write_copy(entry, fd) : 0;
}

/* A private folder, or /tmp, hides files of the host. Those in ~/.npm are nothing but a cache. */
static int watch_if_shadowing(const struct root_builder *builder, const struct mount_entry *entry)
{
    if (builder->fuse < 0 || !entry->writable || mount_shows_host(entry) ||
        text_ends(entry->path, "/.npm"))
        return 0;
    while (!is_in_root_tmpfs(builder->mount_table, entry))
        entry = mount_table_above(builder->mount_table, entry->path);
    return chmod(entry->path, FUSE_WATCHED_MODE);
}

/* A trace grants the home, where a mount point for a new dot-folder would be left behind. */
static int mount_home_by_entries(const struct root_builder *builder, const struct mount_entry *home)
{
    const struct mount_table *mount_table = builder->mount_table;
    cleanup_fd int source = open_no_symlinks(builder->host, home->source, O_RDONLY | O_DIRECTORY);
    cleanup_fd int tmpfs = source < 0 ? -1 : mount_tree_new_tmpfs("755", NULL, NULL);
    struct stat planned;
    struct stat found;
    if (tmpfs < 0 || fstat(source, &found) < 0 || fstat(home->fd, &planned) < 0)
        return -1;
    errno = ESTALE;
    if (found.st_dev != planned.st_dev || found.st_ino != planned.st_ino ||
        attach(mount_table, home, tmpfs) < 0 ||
        (builder->sandbox->home = mount_tree_copy(tmpfs, "", 0)) < 0 ||
        mount_each_entry(source, tmpfs) < 0)
        return -1;
    for (size_t i = 0; i < mount_table->steps.count; i++) {
        const struct mount_entry *entry = mount_table->steps.items[i];
        const char *name =
            entry->kind == MOUNT_PRIVATE ? path_below(home->path, entry->path) : NULL;
        if (name && !strchr(name, '/') && mkdirat(tmpfs, name, 0755) < 0 && errno != EEXIST)
            return -1;
    }
    return mount_make_read_only(home->path);
}

/* The second pass: the mounts, and the names inside them. */
static int add_mount(const struct root_builder *builder, const struct mount_entry *entry)
{
    bool has_name = is_in_root_tmpfs(builder->mount_table, entry);
    if (entry->form == FORM_DEV)
        return dev_nodes_mount(builder->host);
    if (entry->form == FORM_COPY)
        return has_name ? 0 : mount_copy(builder, entry);
    if (!mount_is_bind(entry) && entry->form != FORM_TMPFS)
        return has_name ? 0 : add_placeholder(builder->mount_table, entry);
    if (entry->by_entries)
        return mount_home_by_entries(builder, entry);
    cleanup_fd int tree = make_tree(builder, entry);
    if (tree < 0 || attach(builder->mount_table, entry, tree) < 0)
        return -1;
    if (builder->home && text_equal(entry->path, builder->home))
        return builder->sandbox->home = mount_tree_copy(tree, "", 0);
    return 0;
}

/* Otherwise a write to a path that is not granted would seem to succeed. */
static int remount_tmpfs_read_only(const struct mount_table *mount_table)
{
    for (size_t i = 0; i < mount_table->steps.count; i++) {
        const struct mount_entry *entry = mount_table->steps.items[i];
        if (entry->form == FORM_TMPFS && !entry->writable && mount_make_read_only(entry->path) < 0)
            return -1;
    }
    return mount_make_read_only("/");
}

static int enter_root(int tree, int below)
{
    return mount_tree_attach(tree, below) < 0 || fchdir(tree) < 0 ? -1 : chroot(".");
}

/* The child waits for the FUSE root's thread, and must not outlive it. */
static int die_with(pid_t parent)
{
    errno = ESRCH;
    return prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent ? -1 : 0;
}

/* A mount can be copied only from a namespace that one owns, so the child makes itself one. */
static int enter_empty_root(struct root_builder *builder)
{
    struct sandbox *sandbox = builder->sandbox;
    if (setns(builder->options.user_ns, CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNS) < 0 ||
        die_with(builder->supervisor) < 0 || (builder->host = open("/", O_PATH | O_CLOEXEC)) < 0 ||
        (builder->tmpfs = mount_tree_new_tmpfs("755", NULL, NULL)) < 0)
        return -1;
    if (builder->options.fuse)
        builder->fuse = fuse_root_mount(builder->options.fuse, builder->tmpfs);
    if (enter_root(builder->tmpfs, builder->host) < 0)
        return -1;
    return sandbox->root_tmpfs = mount_tree_copy(builder->tmpfs, "", 0);
}

static int for_each_entry(struct root_builder *builder,
                          int (*add)(const struct root_builder *, const struct mount_entry *))
{
    for (size_t i = 0; i < builder->mount_table->steps.count; i++)
        if (add(builder, builder->current = builder->mount_table->steps.items[i]) < 0)
            return -1;
    builder->current = NULL;
    return 0;
}

static int add_entries(struct namespace_task *task)
{
    struct root_builder *builder = task->subject;
    struct sandbox *sandbox = builder->sandbox;
    umask(0);
    if (enter_empty_root(builder) < 0 || for_each_entry(builder, add_name) < 0 ||
        for_each_entry(builder, watch_if_shadowing) < 0)
        return -1;
    if (builder->fuse >= 0 &&
        (mkdir(MIRROR_UNLISTED, 0755) < 0 || enter_root(builder->fuse, builder->tmpfs) < 0))
        return -1;
    if (for_each_entry(builder, add_mount) < 0 || remount_tmpfs_read_only(builder->mount_table) < 0)
        return -1;
    if (builder->home && sandbox->home < 0 &&
        (sandbox->home = open_no_symlinks(sandbox->root_tmpfs, builder->home, O_PATH)) < 0 &&
        !errno_is_missing_path(errno))
        return -1;
    return sandbox->root = mount_tree_copy(AT_FDCWD, "/", AT_RECURSIVE);
}

/* Whatever happened to the paths meanwhile, each mount must be the file that was checked. */
static int verify(int root, const struct mount_entry *entry, struct error *error)
{
    struct stat planned;
    struct stat found;
    if (!mount_is_bind(entry) || entry->by_entries)
        return 0;
    cleanup_fd int fd = open_no_symlinks(root, entry->path, O_PATH);
    if (fd < 0 || fstat(fd, &found) < 0 || fstat(entry->fd, &planned) < 0)
        return error_errno(error, "cannot verify %s in the sandbox", entry->path);
    if (found.st_dev != planned.st_dev || found.st_ino != planned.st_ino)
        return error_set(error, "%s was replaced while the sandbox was being built", entry->path);
    return 0;
}

int build_root(const struct path_plan *plan, struct root_options options, struct sandbox *sandbox,
               pid_t *child, struct error *error)
{
    const struct mount_table *mount_table = &plan->mount_table;
    char size[24];
    (void)snprintf(size, sizeof size, "%ju", (uintmax_t)options.tmpfs_bytes);
    struct root_builder builder = {
        .mount_table = mount_table,
        .home = plan->home_store ? plan->home : NULL,
        .options = options,
        .tmpfs_size = options.tmpfs_bytes ? size : NULL,
        .host = -1,
        .tmpfs = -1,
        .fuse = -1,
        .supervisor = getpid(),
        .sandbox = sandbox,
    };
    struct namespace_task task = {add_entries, &builder, "make the sandbox's mounts"};
    *child = namespace_task_start(&task, 0, NULL, error);
    close_fd(&builder.host);
    close_fd(&builder.tmpfs);
    close_fd(&builder.fuse);
    if (*child < 0)
        return builder.current ? error_wrap(error, "cannot add %s", builder.current->path) : -1;
    for (size_t i = 0; i < mount_table->steps.count; i++)
        if (verify(sandbox->root, mount_table->steps.items[i], error) < 0)
            return -1;
    return 0;
}
