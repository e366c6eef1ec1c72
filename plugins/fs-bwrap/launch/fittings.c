#include "plugins/fs-bwrap/launch/fittings.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "lib/path.h"
#include "plugins/fs-bwrap/launch/child.h"
#include "plugins/fs-bwrap/plan/route.h"
#include "plugins/fs-bwrap/tree.h"

/* These tell of the host, whatever the namespace. Only root can read those after the first. */
static const char *const telltales[] = {
    "/proc/keys",         "/proc/timer_list", "/proc/slabinfo",   "/proc/vmallocinfo",
    "/proc/pagetypeinfo", "/proc/kpageflags", "/proc/kpagecount", "/proc/kpagecgroup",
};

/* Makes one mount read-only, and leaves those below it alone. */
static int seal(const char *path)
{
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY};
    return (int)syscall(SYS_mount_setattr, AT_FDCWD, path, 0, &change, sizeof change);
}

/* Whether all that lies in /etc can be made ready before bubblewrap has finished. */
static bool can_stage_etc(const struct view *view)
{
    for (size_t i = 0; i < view->steps.count; i++) {
        const struct view_mount *step = view->steps.items[i];
        const char *rest = path_below("/etc", step->path);
        if (rest && (!*rest || (!step->is_fitting && step->form != FORM_LINK)))
            return false;
    }
    return true;
}

/* A mount can be copied only from a namespace that one owns, so the child makes itself one. */
static int copy_trees(struct errand *errand)
{
    struct fittings *fittings = errand->subject;
    if (setns(fittings->user_ns, CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNS) < 0 ||
        devices_copy(fittings->devices) < 0 ||
        (can_stage_etc(fittings->view) && (fittings->etc = tree_new_tmpfs("755", NULL)) < 0))
        return -1;
    for (size_t i = 0; i < fittings->view->steps.count; i++) {
        const struct view_mount *step = fittings->view->steps.items[i];
        if (!step->is_fitting || step->form != FORM_BIND)
            continue;
        int tree = tree_copy(AT_FDCWD, step->source, AT_RECURSIVE);
        fittings->trees[i] = tree;
        unsigned attributes =
            MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | (step->writable ? 0 : MOUNT_ATTR_RDONLY);
        if (tree < 0 || tree_restrict(tree, attributes) < 0)
            return -1;
    }
    return 0;
}

static int create_file(int root, const char *path)
{
    int fd = route_open(root, path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    cleanup_free char *above = path_parent(path);
    cleanup_fd int parent = above ? route_create(root, above, 0755) : -1;
    return parent < 0 ? -1 : route_open(root, path, O_WRONLY | O_CREAT | O_EXCL);
}

static int create_link(int root, const char *path, const char *target)
{
    cleanup_free char *above = path_parent(path);
    cleanup_fd int parent = above ? route_create(root, above, 0755) : -1;
    return parent < 0 ? -1 : symlinkat(target, parent, path_name(path));
}

/* Makes a mount point, a copy or a link, at `path` below `root`. */
static int make_room(const struct view *view, int root, const char *path,
                     const struct view_mount *step)
{
    /* In a directory of the host the mount point is there already, and none may be made. */
    const struct view_mount *outer = view_above(view, step->path);
    if (outer && outer->source)
        return 0;
    if (step->form == FORM_LINK)
        return create_link(root, path, step->source);
    cleanup_fd int fd =
        step->is_directory ? route_create(root, path, 0755) : create_file(root, path);
    ssize_t count = fd < 0 ? -1 : step->form == FORM_COPY;
    while (count > 0)
        count = sendfile(fd, step->fd, NULL, 1 << 24);
    return (int)count;
}

static bool is_staged(const struct fittings *fittings, const struct view_mount *step)
{
    return fittings->etc >= 0 && path_below("/etc", step->path);
}

static int stage_etc(const struct fittings *fittings, struct error *error)
{
    for (size_t i = 0; i < fittings->view->steps.count; i++) {
        const struct view_mount *step = fittings->view->steps.items[i];
        if (is_staged(fittings, step) &&
            make_room(fittings->view, fittings->etc, step->path + strlen("/etc"), step) < 0)
            return error_errno(error, "cannot put %s into the sandbox", step->path);
    }
    return 0;
}

int fittings_gather(struct fittings *fittings, const struct view *view, int user_ns,
                    struct error *error)
{
    *fittings = (struct fittings){view, calloc(view->steps.count, sizeof(int)), user_ns,
                                  .for_root = geteuid() == 0, .etc = -1};
    if (!fittings->trees)
        return error_memory(error);
    for (size_t i = 0; i < view->steps.count; i++)
        fittings->trees[i] = -1;
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        fittings->devices[i] = -1;
    /* The kernel takes a while to dismantle that child's namespace, and nobody need wait. */
    struct errand errand = {copy_trees, fittings, "prepare the sandbox's mounts"};
    fittings->gatherer = child_leave(&errand, error);
    return fittings->gatherer < 0 ? -1 : stage_etc(fittings, error);
}

static int attach_tree(int tree, const char *path)
{
    cleanup_fd int place = route_open(AT_FDCWD, path, O_PATH);
    return place < 0 ? -1 : tree_attach(tree, place);
}

static int attach_etc(int etc)
{
    if (etc < 0)
        return 0;
    if ((mkdir("/etc", 0755) < 0 && errno != EEXIST) || tree_restrict(etc, MOUNT_ATTR_RDONLY) < 0)
        return -1;
    return attach_tree(etc, "/etc");
}

/* What is made of memory turns read-only too, or a write there would seem to succeed. */
static int attach_and_seal(struct errand *errand)
{
    const struct fittings *fittings = errand->subject;
    if (devices_install(fittings->devices) < 0 || attach_etc(fittings->etc) < 0)
        return -1;
    for (size_t i = 0; i < fittings->view->steps.count; i++) {
        const struct view_mount *step = fittings->view->steps.items[i];
        bool is_sealed = step->form == FORM_DEV || (step->form == FORM_TMPFS && !step->writable);
        if ((fittings->trees[i] >= 0 && attach_tree(fittings->trees[i], step->path) < 0) ||
            (is_sealed && seal(step->path) < 0))
            return -1;
    }
    /* Root owns /proc/sys, and needs no capability to write there. */
    if (fittings->for_root && seal("/proc") < 0)
        return -1;
    for (size_t i = 0; i < (fittings->for_root ? COUNT(telltales) : 1); i++)
        if (syscall(SYS_mount, "/dev/null", telltales[i], NULL, MS_BIND, NULL) < 0 &&
            errno != ENOENT)
            return -1;
    /* A disk that the host mounts later would otherwise appear, writable, inside a read grant. */
    if (syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return -1;
    return seal("/");
}

/* Whatever happened to the paths meanwhile, each mount must be the file that was checked. */
static int verify(int root, const struct view_mount *step, struct error *error)
{
    struct stat planned;
    struct stat found;
    if (step->form != FORM_BIND && step->form != FORM_DEVICE)
        return 0;
    cleanup_fd int fd = route_open(root, step->path, O_PATH);
    if (fd < 0 || fstat(fd, &found) < 0 || fstat(step->fd, &planned) < 0)
        return error_errno(error, "cannot verify %s in the sandbox", step->path);
    if (found.st_dev != planned.st_dev || found.st_ino != planned.st_ino)
        return error_set(error, "%s was replaced while the sandbox was being built", step->path);
    return 0;
}

int fittings_install(struct fittings *fittings, const struct sandbox *sandbox, struct error *error)
{
    for (size_t i = 0; i < fittings->view->steps.count; i++) {
        const struct view_mount *step = fittings->view->steps.items[i];
        if (step->is_fitting && !is_staged(fittings, step) &&
            make_room(fittings->view, sandbox->root, step->path, step) < 0)
            return error_errno(error, "cannot put %s into the sandbox", step->path);
    }
    struct errand errand = {attach_and_seal, fittings, "complete the sandbox's mounts", sandbox};
    if (child_run(&errand, 0, error) < 0)
        return -1;
    for (size_t i = 0; i < fittings->view->steps.count; i++)
        if (verify(sandbox->root, fittings->view->steps.items[i], error) < 0)
            return -1;
    return 0;
}

void fittings_free(struct fittings *fittings)
{
    if (!fittings->trees)
        return;
    for (size_t i = 0; i < fittings->view->steps.count; i++)
        close_fd(&fittings->trees[i]);
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        close_fd(&fittings->devices[i]);
    close_fd(&fittings->etc);
    if (fittings->gatherer > 0)
        child_reap(fittings->gatherer);
    free_pointer(&fittings->trees);
}
