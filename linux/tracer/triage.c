#include "linux/tracer/triage.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "linux/tracer/registers.h"

#define ZFS_SUPER_MAGIC 0x2fc12fc1

/* On any other, such as NFS, a name that the kernel has cached may be gone. */
static const uint32_t local_file_systems[] = {
    EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, XFS_SUPER_MAGIC,       F2FS_SUPER_MAGIC,
    ZFS_SUPER_MAGIC,  TMPFS_MAGIC,       OVERLAYFS_SUPER_MAGIC,
};

struct named_file {
    const struct report_path *use;
    bool is_absolute;
    char path[2 * PATH_MAX];
};

static bool is_visible(const struct named_file *file)
{
    struct stat status;
    /* Init's own /proc/self is not the caller's. */
    if (strstr(file->path, "/proc/") ||
        fstatat(AT_FDCWD, file->path, &status, file->use->follow ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    /* A mask is no regular file, or else an unreadable one. */
    return file->use->access == ACCESS_STAT || (S_ISREG(status.st_mode) && (status.st_mode & 0444));
}

/* The FUSE root may hold a lookup until init has described it, so init must make none. */
static int open_cached(struct tracee tracee, const struct named_file *file)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | (file->use->follow ? 0 : O_NOFOLLOW),
                           .resolve = RESOLVE_CACHED | RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    cleanup_fd int root = tracee_open_root(tracee);
    return root < 0 ? -1 : (int)syscall(SYS_openat2, root, file->path, &how, sizeof how);
}

/*
 * fstatfs() waits for the server of a FUSE or network mount, so it comes last. Those lack the
 * immutable attribute, as does tmpfs before Linux 6.0.
 */
static bool may_be_local(const struct statx *status)
{
    return status->stx_attributes_mask & STATX_ATTR_IMMUTABLE;
}

/* Masks, protected files and a server's dot-folders are mounts, or lie in read-only ones. */
static bool is_in_writable_local_mount(struct tracee tracee, const struct named_file *file)
{
    struct statx status;
    struct statfs mount;
    cleanup_fd int fd = open_cached(tracee, file);
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0 ||
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) || !may_be_local(&status) ||
        fstatfs(fd, &mount) < 0 || (mount.f_flags & ST_RDONLY))
        return false;
    for (size_t i = 0; i < COUNT(local_file_systems); i++)
        if ((uint32_t)mount.f_type == local_file_systems[i])
            return true;
    return false;
}

static enum triage triage_path(struct tracee tracee, const struct syscall_report *report,
                               enum trace_level level)
{
    const char *name = report->text + strlen(report->text) + 1;
    struct named_file file = {&report->paths[0], *name == '/'};
    enum access access = file.use->access;
    stpcpy(stpcpy(stpcpy(file.path, report->text), "/"), name);
    /* Below TRACE_OPENS the root may be FUSE. */
    if (access <= ACCESS_READ)
        return level >= TRACE_OPENS && is_visible(&file) ? TRIAGE_RUN : TRIAGE_REPORT;
    /* The name of a working directory may lead elsewhere, as after it has been mounted over. */
    bool is_mkdir = access == ACCESS_MKDIR && file.is_absolute && CAN_SET_REGISTERS;
    bool is_change = access == ACCESS_REMOVE ||
                     (access == ACCESS_WRITE && !syscall_opens(&syscall_table[report->call]));
    if (!(is_mkdir || is_change) || !is_in_writable_local_mount(tracee, &file))
        return TRIAGE_REPORT;
    return is_mkdir ? TRIAGE_EEXIST : TRIAGE_RUN;
}

enum triage triage_call(struct tracee tracee, const struct syscall_report *report,
                        enum trace_level level)
{
    if (report->call == REPORT_UNKNOWN_CALL)
        return TRIAGE_RUN;
    if (level == TRACE_EVERYTHING || report->count > 1)
        return TRIAGE_REPORT;
    if (report->count == 0)
        return syscall_may_make_file(&syscall_table[report->call]) ? TRIAGE_REPORT : TRIAGE_RUN;
    return report->paths[0].in_root ? TRIAGE_REPORT : triage_path(tracee, report, level);
}
