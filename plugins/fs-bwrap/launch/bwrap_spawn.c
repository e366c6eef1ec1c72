/*
 * Starts bubblewrap, which makes an empty sandbox with init waiting in it. That needs no path plan,
 * so bubblewrap works while the supervisor plans.
 */
#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/os/posix/namespace_task.h"
#include "linux/path_plan/symlink_resolve.h"
#include "linux/spawner/spawner.h"
#include "plugins/fs-bwrap/launch/diagnose.h"
#include "plugins/fs-bwrap/launch/launch.h"
#include "plugins/fs-bwrap/launch/nested_sandbox.h"

static int check_tools(struct bwrap_launch *launch, struct error *error)
{
    if (diagnose_kernel(error) < 0 || bwrap_check_trusted(launch->bwrap, error) < 0)
        return -1;
    cleanup_free char *path = path_join(launch->host->run->helper_directory, "warden-init");
    if (!path)
        return error_memory(error);
    cleanup_free char *real = os_real_path(path);
    if (real && os_check_trusted(real, error) < 0)
        return error_wrap(error, "cannot trust warden-init");
    if (!real || (launch->init_program = open_no_symlinks(AT_FDCWD, real, O_PATH)) < 0)
        return error_errno(error, "the installation is incomplete: cannot open %s", path);
    return 0;
}

/* What the child needs to execute bubblewrap. */
struct bwrap_child {
    struct bwrap_launch *launch;
    struct bwrap_argv line;
    int channel;
    int errors;
};

/* The supervisor's descriptor table is shared until `network` has its descriptors. */
LEFT_BY_EXEC static int exec_bwrap(struct namespace_task *task)
{
    static char *const no_environment[] = {NULL};
    const struct bwrap_child *child = task->subject;
    if (network_namespace_set_up(&child->launch->network, task) < 0)
        return -1;
    task->step = "start bubblewrap";
    if (unshare(CLONE_FILES) < 0)
        return -1;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    /* Without a controlling terminal, the sandbox gets only the signals that are passed on. */
    if (null < 0 || setsid() < 0 || chdir("/") < 0 || dup2(null, STDIN_FILENO) < 0 ||
        dup2(null, STDOUT_FILENO) < 0 || dup2(child->errors, STDERR_FILENO) < 0 ||
        syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0 ||
        fcntl(child->channel, F_SETFD, 0) < 0 || fcntl(child->launch->init_program, F_SETFD, 0) < 0)
        return -1;
    return execve(child->line.words[0], (char *const *)child->line.words, no_environment);
}

static int start_bwrap(struct bwrap_launch *launch, int channel, int errors, struct error *error)
{
    struct bwrap_child child = {launch, .channel = channel, .errors = errors};
    struct namespace_task task = {exec_bwrap, &child, "create a user namespace"};
    bwrap_make_argv(launch->bwrap, launch->init_program, channel, &child.line);
    pid_t bwrap_pid = namespace_task_start(&task, NETWORK_FLAGS, &launch->bwrap_pidfd, error);
    if (bwrap_pid < 0)
        return launch->network.network_ns < 0 ? diagnose_add_fix(error) : -1;
    launch->bwrap_pid = bwrap_pid;
    return launch->network.network_ns >= 0 ? 0 : error_set(error, "bubblewrap was killed");
}

/* Making the network namespace takes about 1 ms. */
static int spawn(void *context, struct error *error)
{
    struct bwrap_launch *launch = context;
    int ends[2];
    int on = 1;
    if (check_tools(launch, error) < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot make a channel to the sandbox");
    launch->channel = ends[0];
    cleanup_fd int channel = ends[1];
    if (setsockopt(launch->channel, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) < 0 ||
        pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return error_errno(error, "cannot make a channel to the sandbox");
    launch->errors = ends[0];
    cleanup_fd int errors = ends[1];
    return start_bwrap(launch, channel, errors, error);
}

/* Each grant holds a descriptor. If the limit stays low, opening one too many says so. */
static void raise_descriptor_limit(struct bwrap_launch *launch)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0)
        return;
    launch->open_files = files.rlim_cur;
    files.rlim_cur = files.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &files);
}

int launch_open(struct bwrap_launch *launch, const struct warden_host *host, struct error *error)
{
    *launch = (struct bwrap_launch){
        .host = host,
        .init_program = -1,
        .bwrap_pidfd = -1,
        .init_pidfd = -1,
        .channel = -1,
        .errors = -1,
        .network = network_namespace_init(),
        .sandbox = {.user_ns = -1,
                    .mount_ns = -1,
                    .root = -1,
                    .hidden_tmpfs = -1,
                    .root_tmpfs = -1,
                    .home = -1,
                    .mask_store = -1,
                    .mask_source = -1},
    };
    launch->network.max_user_namespaces = nested_sandbox_max_user_namespaces(host);
    raise_descriptor_limit(launch);
    if (spawner_save_core_limit(&launch->core_limit, error) < 0)
        return -1;
    if ((launch->bwrap = bwrap_find(error)))
        return 0;
    diagnose_offer_landlock(error);
    return -1;
}

void launch_spawn_bwrap(struct bwrap_launch *launch)
{
    if (launch->spawn.run || !launch->bwrap || (launch->host->run->flags & WARDEN_RUN_DRY))
        return;
    /* Otherwise bubblewrap's child may be left for another process to reap. */
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    launch->spawn = (struct async_task){spawn, launch};
    async_task_start(&launch->spawn);
}

int launch_require_bwrap(struct bwrap_launch *launch, struct error *error)
{
    launch_spawn_bwrap(launch);
    return async_task_wait(&launch->spawn, error);
}
