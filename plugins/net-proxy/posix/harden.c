#include "plugins/net-proxy/posix/harden.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/path.h"

/* Every right of Landlock's first version. */
#define ALL_FILE_RIGHTS ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)

/* Where the resolver's settings, its NSS modules and their caches live. */
static const char *const readable[] = {
    "/etc",
    "/usr",
    "/lib",
    "/lib64",
    "/lib32",
    "/nix/store",
    "/gnu/store",
    "/var/db",
    "/var/cache/nscd",
    "/var/lib/sss",
    "/var/lib/libvirt/dnsmasq",
    "/proc/sys/net",
    "/run/systemd/resolve",
    "/run/resolvconf",
    "/run/NetworkManager",
};
/* These are often links, to files that are replaced when the network changes. */
static const char *const linked[] = {"/etc/resolv.conf", "/etc/hosts"};

/* clang-format off */
static const char *const calls[] = {
    /* Relaying. */
    "accept4", "bind", "close", "connect", "epoll_ctl", "epoll_pwait", "epoll_pwait2", "epoll_wait",
    "fcntl", "fcntl64", "getpeername", "getsockname", "getsockopt", "pipe2", "read", "recv",
    "recvfrom", "send", "sendto", "setsockopt", "shutdown", "socket", "splice", "write", "writev",
    /* The resolver. */
    "_llseek", "access", "epoll_create1", "faccessat", "faccessat2", "fstat", "fstat64",
    "fstatat64", "getdents64", "getegid", "getegid32", "geteuid", "geteuid32", "getgid", "getgid32",
    "getuid", "getuid32", "lseek", "newfstatat", "poll", "ppoll", "ppoll_time64", "pread64",
    "pselect6", "readlink", "readlinkat", "recvmsg", "select", "sendmmsg", "sendmsg", "stat",
    "stat64", "statx", "uname",
    /* Memory, threads and time. */
    "brk", "clock_gettime", "clock_gettime64", "clock_nanosleep", "exit", "exit_group", "futex",
    "futex_time64", "getpid", "getrandom", "gettid", "gettimeofday", "madvise", "mmap", "mmap2",
    "mprotect", "mremap", "munmap", "nanosleep", "restart_syscall", "rseq", "rt_sigprocmask",
    "rt_sigreturn", "sched_getaffinity", "sched_yield", "set_robust_list", "sigaltstack",
    "sigreturn",
};
/* clang-format on */

static void allow_reading(int ruleset, const char *path)
{
    cleanup_fd int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {LANDLOCK_ACCESS_FS_READ_FILE, fd};
    if (fd >= 0) /* a path that is left out only stays unreadable */
        (void)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int restrict_files(struct error *error)
{
    struct landlock_ruleset_attr rights = {.handled_access_fs = ALL_FILE_RIGHTS};
    cleanup_fd int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    if (ruleset < 0 && (errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM))
        return 0;
    if (ruleset < 0)
        return error_errno(error, "cannot make a Landlock rule set");
    for (size_t i = 0; i < COUNT(readable); i++)
        allow_reading(ruleset, readable[i]);
    for (size_t i = 0; i < COUNT(linked); i++) {
        cleanup_free char *real = realpath(linked[i], NULL);
        cleanup_free char *parent = real ? path_parent(real) : NULL;
        if (parent)
            allow_reading(ruleset, path_is_root(parent) ? real : parent);
    }
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return error_errno(error, "cannot apply Landlock");
    return 0;
}

static int add_rules(scmp_filter_ctx filter)
{
    const scmp_datum_t writing = O_ACCMODE | O_CREAT | O_TRUNC;
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } narrow[] = {
        {SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)},
        {SCMP_SYS(open), SCMP_A1(SCMP_CMP_MASKED_EQ, writing, O_RDONLY)},
        {SCMP_SYS(openat), SCMP_A2(SCMP_CMP_MASKED_EQ, writing, O_RDONLY)},
        {SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_EQ, FIONREAD)},
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid())},
    };
    /* A filter cannot read clone3's flags; this answer makes the C library use clone. */
    int result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    for (size_t i = 0; result == 0 && i < COUNT(narrow); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, narrow[i].call, 1, narrow[i].condition);
    for (size_t i = 0; result == 0 && i < COUNT(calls); i++) {
        int call = seccomp_syscall_resolve_name(calls[i]);
        if (call >= 0) /* else it belongs to another architecture */
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    return result;
}

static int restrict_calls(struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter)
        return error_memory(error);
    int result = add_rules(filter);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? error_errno(error, "cannot load a seccomp filter") : 0;
}

int harden_thread(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    /* Signals are the supervisor's, and would only interrupt the resolver. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    (void)prctl(PR_SET_NAME, "warden-proxy", 0, 0, 0);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "cannot set no_new_privs");
    if (restrict_files(error) < 0)
        return -1;
    if (syscall(SYS_capset, &header, none) < 0)
        return error_errno(error, "cannot drop capabilities");
    return restrict_calls(error);
}
