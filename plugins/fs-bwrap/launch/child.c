/*
 * Each child borrows the supervisor's memory while the calling thread waits, as after vfork(). So
 * it costs no page tables, reports through a struct, and makes nothing but system calls.
 */
#include "plugins/fs-bwrap/launch/child.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/mount.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "plugins/fs-bwrap/launch/diagnose.h"

struct errand {
    int (*run)(struct errand *errand);
    const void *subject;
    char user_map[32];
    char group_map[32];
    const char *step; /* what the child was doing last */
    int code;         /* and the errno, if that failed */
    bool isolated;    /* its namespaces are complete */
};

static int enter(void *argument)
{
    struct errand *errand = argument;
    errand->code = errand->run(errand) < 0 ? errno : 0;
    return 0;
}

void child_reap(pid_t child)
{
    (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

/* Returns once the child has executed a program or ended. */
static pid_t send_child(struct errand *errand, int flags, int *handle, struct error *error)
{
    _Alignas(16) char stack[32768];
    sigset_t all;
    sigset_t before;
    (void)snprintf(errand->user_map, sizeof errand->user_map, "%u %u 1", geteuid(), geteuid());
    (void)snprintf(errand->group_map, sizeof errand->group_map, "%u %u 1", getegid(), getegid());
    /* The supervisor's handlers must not run in the child. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    flags |= CLONE_VM | CLONE_VFORK | SIGCHLD | (handle ? CLONE_PIDFD : 0);
    pid_t child = clone(enter, stack + sizeof stack, flags, errand, handle);
    if (child < 0)
        errand->code = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (child > 0 && errand->code == 0)
        return child;
    if (child > 0)
        child_reap(child);
    error_format(error, errand->code, "cannot %s", errand->step);
    if ((flags & CLONE_NEWUSER) && !errand->isolated)
        diagnose_namespaces(error);
    return -1;
}

static int run_to_end(struct errand *errand, int flags, struct error *error)
{
    pid_t child = send_child(errand, flags, NULL, error);
    if (child > 0)
        child_reap(child);
    return child < 0 ? -1 : 0;
}

static int write_setting(const char *path, const char *text)
{
    cleanup_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 || write(fd, text, strlen(text)) < 0 ? -1 : 0;
}

static int furnish_namespaces(struct errand *errand)
{
    errand->step = "map the user into a user namespace";
    if (write_setting("/proc/self/setgroups", "deny") < 0 ||
        write_setting("/proc/self/uid_map", errand->user_map) < 0 ||
        write_setting("/proc/self/gid_map", errand->group_map) < 0)
        return -1;
    errand->step = "bring up the sandbox's loopback interface";
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    cleanup_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd < 0 ? -1 : ioctl(fd, SIOCSIFFLAGS, &loopback);
}

static int execute(struct errand *errand)
{
    static char *const no_environment[] = {NULL};
    const struct child_program *program = errand->subject;
    if (furnish_namespaces(errand) < 0)
        return -1;
    errand->isolated = true;
    /* Without a controlling terminal, the sandbox gets only the signals that are passed on. */
    errand->step = "detach bubblewrap";
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || setsid() < 0 || chdir("/") < 0 || dup2(null, STDIN_FILENO) < 0 ||
        dup2(null, STDOUT_FILENO) < 0 || dup2(program->errors, STDERR_FILENO) < 0 ||
        syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return -1;
    for (size_t i = 0; i < program->kept_count; i++)
        if (fcntl(program->kept[i], F_SETFD, 0) < 0)
            return -1;
    errand->step = "execute bubblewrap";
    return execve(program->arguments[0], program->arguments, no_environment);
}

pid_t child_start(const struct child_program *program, int *handle, struct error *error)
{
    struct errand errand = {execute, program, .step = "create a user namespace"};
    return send_child(&errand, CLONE_NEWUSER | CLONE_NEWNET, handle, error);
}

static int probe(struct errand *errand)
{
    if (furnish_namespaces(errand) < 0)
        return -1;
    errand->step = "mount /proc in a user namespace";
    return (int)syscall(SYS_mount, "proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
}

int child_probe(struct error *error)
{
    struct errand errand = {probe, .step = "create a user namespace"};
    return run_to_end(&errand, CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID, error);
}

static int seal_devices(struct errand *errand)
{
    static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                          "/dev/random", "/dev/urandom", "/dev/tty"};
    const struct sandbox *sandbox = errand->subject;
    struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};
    if (setns(sandbox->user_ns, CLONE_NEWUSER) < 0 || setns(sandbox->mount_ns, CLONE_NEWNS) < 0)
        return -1;
    for (size_t i = 0; i < COUNT(devices); i++)
        if (syscall(SYS_mount_setattr, AT_FDCWD, devices[i], 0, &read_only, sizeof read_only) < 0)
            return -1;
    return 0;
}

int child_seal_devices(const struct sandbox *sandbox, struct error *error)
{
    struct errand errand = {seal_devices, sandbox, .step = "protect the host's device nodes"};
    return run_to_end(&errand, 0, error);
}
