/* Starts the command, forwards signals, and reports and reaps the exit. */
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/base/text.h"
#include "lib/os/posix/namespace_task.h"
#include "lib/plugin/plugin_support.h"
#include "linux/spawner/spawner.h"
#include "plugins/fs-bwrap/launch/diagnose.h"
#include "plugins/fs-bwrap/launch/launch.h"

void launch_reap(struct bwrap_launch *launch)
{
    (void)async_task_wait(&launch->spawn, NULL);
    if (!launch->bwrap_pid)
        return;
    /* Init's pidfd turns readable only after the kernel has ended the rest of its namespace. */
    struct pollfd init = {launch->init_pidfd, POLLIN};
    if (init.fd < 0 || syscall(SYS_pidfd_send_signal, init.fd, SIGKILL, NULL, 0) < 0)
        kill(-launch->bwrap_pid, SIGKILL);
    if (init.fd >= 0)
        (void)TEMP_FAILURE_RETRY(poll(&init, 1, -1));
    namespace_task_reap(launch->bwrap_pid);
    /* Init is reparented to this process if it outlived bubblewrap. */
    while (TEMP_FAILURE_RETRY(waitpid(-launch->bwrap_pid, NULL, 0)) > 0)
        continue;
    launch->bwrap_pid = 0;
}

void launch_kill(struct bwrap_launch *launch)
{
    launch->killed = true;
    if (!launch->command_gone)
        launch_reap(launch);
    else if (launch->bwrap_pid) /* bubblewrap then exits in parallel with init */
        kill(launch->bwrap_pid, SIGKILL);
}

int launch_explain_exit(struct bwrap_launch *launch, struct error *error)
{
    char output[1024];
    launch_reap(launch);
    ssize_t length = read(launch->errors, output, sizeof output);
    while (length > 0 && output[length - 1] == '\n')
        length--;
    if (length <= 0)
        return error_set(error, "bubblewrap or the sandbox's first process ended unexpectedly");
    if (memmem(output, (size_t)length, "Unknown option", strlen("Unknown option")))
        return error_set(error, "%s is too old, so upgrade it: %.*s", launch->bwrap, (int)length,
                         output);
    /* A machine that cannot make any sandbox gets the diagnosis that `warden doctor` gives. */
    if (!launch->sandbox.init && diagnose_user_namespaces(error) < 0)
        return -1;
    return error_set(error, "cannot set up the sandbox: %.*s", (int)length, output);
}

static void stop_watching(struct bwrap_launch *launch)
{
    launch->running = false;
    launch->host->cancel(launch->host, steal(&launch->channel_watch));
    launch->host->cancel(launch->host, steal(&launch->bwrap_watch));
}

static void on_message(void *context)
{
    struct bwrap_launch *launch = context;
    struct message message;
    struct error error;
    bool received = message_receive(launch->channel, &message) == 0;
    message_close(&message);
    if (received && message.type == MESSAGE_EXEC_FAILED) {
        spawner_report_exec_failure(launch->host, launch->program, message.value);
        return;
    }
    stop_watching(launch);
    struct pollfd output = {launch->errors, POLLIN};
    /* The command may choose that status too, but it cannot write to this pipe. */
    if (received && message.value == INIT_FAILED && poll(&output, 1, 0) > 0 &&
        (output.revents & POLLIN))
        received = false;
    /* Without its root the command fails, perhaps before the file audit has noticed. */
    if (fuse_root_has_failed(launch->fuse_root)) {
        launch->host->fail(launch->host, "the FUSE root has failed");
    } else if (received && message.type == MESSAGE_EXITED) {
        launch->command_gone = true;
        launch->host->exited(launch->host, message.value);
    } else if (launch->killed || limits_have_killed(launch->limits)) {
        launch->host->exited(launch->host, 128 + SIGKILL);
    } else {
        launch_explain_exit(launch, &error);
        launch->host->fail(launch->host, error.message);
    }
}

/* With init gone too, the channel holds its last messages, and then EOF. */
static void on_bwrap_exit(void *context)
{
    struct bwrap_launch *launch = context;
    launch_reap(launch);
    while (launch->running)
        on_message(launch);
}

int launch_start_command(struct bwrap_launch *launch, struct limits *limits, struct error *error)
{
    const struct warden_host *host = launch->host;
    launch->limits = limits;
    launch->channel_watch = host->watch(host, launch->channel, on_message, launch);
    launch->bwrap_watch = host->watch(host, launch->bwrap_pidfd, on_bwrap_exit, launch);
    if (!launch->channel_watch || !launch->bwrap_watch)
        return error_set(error, "cannot watch the sandbox");
    if (message_send(launch->channel, &(struct message){.type = MESSAGE_START}) < 0)
        return error_errno(error, "cannot start the command");
    launch->running = true;
    return 0;
}

int launch_signal(struct bwrap_launch *launch, uint32_t signal, struct error *error)
{
    if (signal == WARDEN_SIGNAL_KILL) {
        launch_kill(launch);
        return 0;
    }
    return spawner_send_signal(launch->running ? launch->channel : -1, signal, error);
}

void launch_close(struct bwrap_launch *launch)
{
    int *const descriptors[] = {
        &launch->init_program,
        &launch->bwrap_pidfd,
        &launch->init_pidfd,
        &launch->channel,
        &launch->errors,
        &launch->sandbox.user_ns,
        &launch->sandbox.root,
        &launch->sandbox.hidden_tmpfs,
        &launch->sandbox.mount_ns,
        &launch->sandbox.root_tmpfs,
        &launch->sandbox.home,
        &launch->sandbox.mask_store,
        &launch->sandbox.mask_source,
    };
    fuse_root_free(launch->fuse_root);
    if (launch->mount_child > 0)
        namespace_task_reap(launch->mount_child);
    for (size_t i = 0; i < COUNT(descriptors); i++)
        close_fd(descriptors[i]);
    network_namespace_close(&launch->network);
    free_pointer(&launch->bwrap);
}
