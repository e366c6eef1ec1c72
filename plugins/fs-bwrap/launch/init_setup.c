/* Sets up the empty sandbox: sends init the command, and gives it its root. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "lib/os/posix/namespace_task.h"
#include "lib/plugin/plugin_support.h"
#include "linux/spawner/spawner.h"
#include "plugins/fs-bwrap/launch/launch.h"
#include "plugins/fs-bwrap/launch/nested_sandbox.h"
#include "plugins/fs-bwrap/mounts/build_root.h"
#include "plugins/fs-bwrap/mounts/pivot_root.h"

enum {
    TIMEOUT_SECONDS = 30
};

static int send_to_init(struct bwrap_launch *launch, const struct message *message,
                        struct error *error)
{
    if (message_send(launch->channel, message) == 0)
        return 0;
    return errno == EPIPE || errno == ECONNRESET ? launch_explain_exit(launch, error)
                                                 : error_errno(error, "cannot reach the sandbox");
}

int launch_send_command(struct bwrap_launch *launch, const struct list *environment,
                        struct limits_settings limits, struct trace_settings trace,
                        struct error *error)
{
    const struct warden_run *run = launch->host->run;
    struct setup setup = {limits.data_bytes, limits.processes, launch->open_files,
                          launch->core_limit};
    cleanup_buffer struct buffer file = {0};
    pthread_sigmask(SIG_SETMASK, NULL, &setup.blocked);
    buffer_add(&file, &setup, sizeof setup);
    if (spawner_check_streams(error) < 0)
        return -1;
    syscall_filter_compile(&trace, &file);
    setup.audit_filter_bytes = (uint32_t)(file.length - sizeof setup);
    setup.trace_level = trace.level;
    const struct sock_fprog *filter = nested_sandbox_choose_filter(launch->host);
    setup.filter_bytes = filter->len * sizeof *filter->filter;
    buffer_add(&file, filter->filter, setup.filter_bytes);
    spawner_add_strings(&file, (const char *[]){run->directory, launch->program, NULL}, NULL);
    setup.argument_count = spawner_add_strings(&file, run->command, launch->host);
    setup.variable_count = spawner_add_strings(&file, list_strings(environment), launch->host);
    if (file.failed)
        return error_memory(error);
    memcpy(file.data, &setup, sizeof setup);

    cleanup_fd int fd = spawner_memory_file(&file, error);
    if (fd < 0)
        return -1;
    struct message message = spawner_setup_message(launch->host, fd);
    return send_to_init(launch, &message, error);
}

int launch_build_root(struct bwrap_launch *launch, const struct path_plan *plan,
                      uint64_t tmpfs_bytes, bool wants_fuse, struct error *error)
{
    launch->fuse_root = wants_fuse ? fuse_root_new() : NULL;
    struct root_options options = {launch->network.user_ns, tmpfs_bytes, launch->fuse_root};
    return build_root(plan, options, &launch->sandbox, &launch->mount_child, error);
}

static int expect(struct bwrap_launch *launch, enum message_type type, struct message *message,
                  struct error *error)
{
    struct pollfd events[] = {{launch->channel, POLLIN}, {launch->bwrap_pidfd, POLLIN}};
    long count = TEMP_FAILURE_RETRY(poll(events, COUNT(events), TIMEOUT_SECONDS * 1000));
    if (count < 0)
        return error_errno(error, "cannot wait for the sandbox");
    if (count == 0)
        return error_set(error, "bubblewrap did not finish in %d seconds", TIMEOUT_SECONDS);
    if (events[1].revents)
        return launch_explain_exit(launch, error);
    if (message_receive(launch->channel, message) < 0)
        return errno == EPIPE ? launch_explain_exit(launch, error)
                              : error_errno(error, "cannot read from the sandbox");
    if (message->type != (int32_t)type || message->sender <= 0 ||
        message->fd_count != (type == MESSAGE_READY ? (size_t)READY_COUNT : CONFINED_COUNT))
        return error_set(error, "warden-init does not belong to this version of fs-bwrap");
    return 0;
}

static int open_mask_directories(struct bwrap_launch *launch, struct error *error)
{
    struct sandbox *sandbox = &launch->sandbox;
    bool has_fuse = fuse_root_is_mounted(launch->fuse_root);
    const char *name = has_fuse ? MIRROR_UNLISTED : ".";
    int store = has_fuse ? sandbox->root_tmpfs : sandbox->hidden_tmpfs;
    int source = has_fuse ? sandbox->root : sandbox->hidden_tmpfs;
    if ((sandbox->mask_store = openat(store, name, O_PATH | O_CLOEXEC)) < 0 ||
        (sandbox->mask_source = openat(source, name, O_PATH | O_CLOEXEC)) < 0)
        return error_errno(error, "cannot open the directory of the masks");
    return 0;
}

int launch_pivot_root(struct bwrap_launch *launch, struct error *error)
{
    struct sandbox *sandbox = &launch->sandbox;
    cleanup_message struct message ready = {0};
    if (expect(launch, MESSAGE_READY, &ready, error) < 0)
        return -1;
    launch->init_pidfd = steal_fd(&ready.fds[READY_PROCESS]);
    sandbox->init = ready.sender;
    sandbox->mount_ns = steal_fd(&ready.fds[READY_MOUNTS]);
    sandbox->hidden_tmpfs = steal_fd(&ready.fds[READY_ROOT]);
    if ((sandbox->user_ns = ioctl(sandbox->mount_ns, NS_GET_USERNS)) < 0)
        return error_errno(error, "cannot open the sandbox's user namespace");
    if (pivot_to_root(sandbox, error) < 0 || open_mask_directories(launch, error) < 0)
        return -1;
    /* The limits have to empty Warden's cgroup, and an exiting child cannot be moved. */
    namespace_task_reap(launch->mount_child);
    launch->mount_child = 0;
    return 0;
}

int launch_confine(struct bwrap_launch *launch, struct error *error)
{
    return send_to_init(launch, &(struct message){.type = MESSAGE_CONFINE}, error);
}

int launch_await_filters(struct bwrap_launch *launch, struct tracer_sockets *tracer,
                         struct error *error)
{
    cleanup_message struct message confined = {0};
    if (expect(launch, MESSAGE_CONFINED, &confined, error) < 0)
        return -1;
    *tracer = (struct tracer_sockets){steal_fd(&confined.fds[CONFINED_STOPS]),
                                      steal_fd(&confined.fds[CONFINED_QUERIES]), confined.value};
    return 0;
}
