/* From nothing to a sandbox that is built and checked, with the command held back. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/filter.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/file.h"
#include "lib/os.h"
#include "lib/path.h"
#include "plugins/fs-bwrap/init/protocol.h"
#include "plugins/fs-bwrap/launch/child.h"
#include "plugins/fs-bwrap/launch/diagnose.h"
#include "plugins/fs-bwrap/launch/launch.h"
#include "plugins/fs-bwrap/plan/route.h"

/* Compiled from filter/rules.c. */
extern const struct sock_fprog sandbox_filter;

enum {
    PATIENCE_SECONDS = 30
};

void launch_open(struct launch *launch, const struct warden_host *host)
{
    *launch = (struct launch){
        .host = host,
        .init_program = -1,
        .monitor_handle = -1,
        .init_handle = -1,
        .channel = -1,
        .errors = -1,
        .network = {.user_ns = -1, .network_ns = -1},
        .sandbox = {.user_ns = -1, .mount_ns = -1, .root = -1},
    };
    /* Each grant holds a descriptor. If the limit stays low, opening one too many says so. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        launch->open_files = files.rlim_cur;
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
    if (!(host->run->flags & WARDEN_RUN_DRY))
        network_begin(&launch->network);
}

int launch_find_tools(struct launch *launch, struct error *error)
{
    if (diagnose_kernel(error) < 0 || bwrap_find(&launch->bwrap, error) < 0)
        return -1;
    cleanup_free char *path = path_join(launch->host->run->helper_directory, "warden-init");
    if (!path)
        return error_memory(error);
    cleanup_free char *real = os_real_path(path);
    if (real && os_check_trusted(real, error) < 0)
        return error_wrap(error, "cannot trust warden-init");
    if (!real || (launch->init_program = route_open(AT_FDCWD, real, O_PATH)) < 0)
        return error_errno(error, "the installation is incomplete: cannot open %s", path);
    return 0;
}

/* A descriptor from which the bytes can be read. Unlike arguments, they do not show in `ps`. */
static int memory_file(const struct buffer *bytes, struct error *error)
{
    if (bytes->failed)
        return error_memory(error);
    cleanup_fd int fd = memfd_create("warden", MFD_CLOEXEC);
    if (fd < 0 || file_write_all(fd, bytes->data, bytes->length) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot make a file in memory");
    return steal_fd(&fd);
}

/* What bubblewrap inherits, besides the descriptors of the steps that it builds. */
struct inheritance {
    const struct launch *launch;
    const struct view *view;
    char *const *arguments;
    int options;
    int channel;
    int errors;
};

LEFT_BY_EXEC static int become_bwrap(struct errand *errand)
{
    static char *const no_environment[] = {NULL};
    const struct inheritance *given = errand->subject;
    const struct network *network = &given->launch->network;
    const int kept[] = {given->options, given->channel, given->launch->init_program};
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    /* Without a controlling terminal, the sandbox gets only the signals that are passed on. */
    if (null < 0 || setsid() < 0 || chdir("/") < 0 || setns(network->user_ns, CLONE_NEWUSER) < 0 ||
        setns(network->network_ns, CLONE_NEWNET) < 0 || dup2(null, STDIN_FILENO) < 0 ||
        dup2(null, STDOUT_FILENO) < 0 || dup2(given->errors, STDERR_FILENO) < 0 ||
        syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return -1;
    for (size_t i = 0; i < COUNT(kept); i++)
        if (fcntl(kept[i], F_SETFD, 0) < 0)
            return -1;
    for (size_t i = 0; i < given->view->steps.count; i++) {
        const struct view_mount *step = given->view->steps.items[i];
        if (step->fd >= 0 && !step->is_fitting && fcntl(step->fd, F_SETFD, 0) < 0)
            return -1;
    }
    return execve(given->arguments[0], given->arguments, no_environment);
}

/*
 * There is no --die-with-parent: init ends when its channel closes, and a bubblewrap that is killed
 * at the wrong moment leaves its child waiting for ever.
 */
static int start_bwrap(struct launch *launch, struct inheritance given, struct error *error)
{
    char words[3][32];
    (void)snprintf(words[0], sizeof words[0], "%d", given.options);
    (void)snprintf(words[1], sizeof words[1], "/proc/self/fd/%d", launch->init_program);
    (void)snprintf(words[2], sizeof words[2], "%d", given.channel);
    given.arguments =
        (char *[]){launch->bwrap.path, (char *)"--args", words[0], words[1], words[2], NULL};
    struct errand errand = {become_bwrap, &given, "start bubblewrap"};
    pid_t monitor = child_start(&errand, &launch->monitor_handle, error);
    launch->monitor = monitor > 0 ? monitor : 0;
    return monitor > 0 ? 0 : -1;
}

int launch_start(struct launch *launch, const struct view *view, uint64_t tmpfs_bytes,
                 struct error *error)
{
    int ends[2];
    int on = 1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot make a channel to the sandbox");
    launch->channel = ends[0];
    cleanup_fd int channel = ends[1];
    if (setsockopt(launch->channel, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) < 0 ||
        pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return error_errno(error, "cannot make a channel to the sandbox");
    launch->errors = ends[0];
    cleanup_fd int errors = ends[1];

    cleanup_buffer struct buffer text = {0};
    bwrap_options(&launch->bwrap, view, tmpfs_bytes, &text);
    cleanup_fd int options = memory_file(&text, error);
    if (options < 0 || network_finish(&launch->network, error) < 0)
        return -1;
    return start_bwrap(launch, (struct inheritance){launch, view, NULL, options, channel, errors},
                       error);
}

static uint32_t add_strings(struct buffer *file, const char *const *strings)
{
    uint32_t count = 0;
    for (; strings[count]; count++)
        buffer_add(file, strings[count], strlen(strings[count]) + 1);
    return count;
}

/* Through a directory's descriptor, the whole of the host's tree could be reached. */
static int check_streams(struct error *error)
{
    static const char *const names[] = {"stdin", "stdout", "stderr"};
    for (int fd = 0; fd < (int)COUNT(names); fd++) {
        struct stat status;
        if (fstat(fd, &status) < 0)
            return error_errno(error, "cannot pass on %s", names[fd]);
        if (S_ISDIR(status.st_mode))
            return error_set(error, "%s is a directory, which would lead out of the sandbox",
                             names[fd]);
    }
    return 0;
}

int launch_send_command(struct launch *launch, const struct list *environment,
                        struct budget_settings limits, const struct buffer *observer,
                        struct error *error)
{
    const struct warden_run *run = launch->host->run;
    struct setup setup = {limits.data_bytes, limits.processes, launch->open_files};
    cleanup_buffer struct buffer file = {0};
    pthread_sigmask(SIG_SETMASK, NULL, &setup.blocked);
    buffer_add(&file, &setup, sizeof setup);
    if (check_streams(error) < 0)
        return -1;
    setup.filter_bytes = sandbox_filter.len * sizeof *sandbox_filter.filter;
    buffer_add(&file, sandbox_filter.filter, setup.filter_bytes);
    setup.observer_bytes = (uint32_t)observer->length;
    buffer_add(&file, buffer_string(observer), observer->length);
    add_strings(&file, (const char *[]){run->directory, launch->program, NULL});
    setup.argument_count = add_strings(&file, run->command);
    setup.variable_count = add_strings(&file, list_strings(environment));
    if (file.failed || observer->failed)
        return error_memory(error);
    memcpy(file.data, &setup, sizeof setup);

    cleanup_fd int fd = memory_file(&file, error);
    if (fd < 0)
        return -1;
    struct message message = {MESSAGE_SETUP,
                              PROTOCOL_VERSION,
                              {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, fd},
                              SETUP_COUNT};
    if (message_send(launch->channel, &message) == 0)
        return 0;
    return errno == EPIPE || errno == ECONNRESET ? launch_explain_end(launch, error)
                                                 : error_errno(error, "cannot reach the sandbox");
}

static int expect(struct launch *launch, enum message_type type, struct message *message,
                  struct error *error)
{
    struct pollfd events[] = {{launch->channel, POLLIN}, {launch->monitor_handle, POLLIN}};
    long count = TEMP_FAILURE_RETRY(poll(events, COUNT(events), PATIENCE_SECONDS * 1000));
    if (count < 0)
        return error_errno(error, "cannot wait for the sandbox");
    if (count == 0)
        return error_set(error,
                         "bubblewrap did not finish in %d seconds; is a granted path on a "
                         "file system that does not answer?",
                         PATIENCE_SECONDS);
    if (events[1].revents)
        return launch_explain_end(launch, error);
    if (message_receive(launch->channel, message) < 0)
        return errno == EPIPE ? launch_explain_end(launch, error)
                              : error_errno(error, "cannot hear from the sandbox");
    if (message->type != (int32_t)type || message->sender <= 0 ||
        (type == MESSAGE_READY && message->fd_count != READY_COUNT))
        return error_set(error, "warden-init does not belong to this version of fs-bwrap");
    return 0;
}

int launch_await(struct launch *launch, struct error *error)
{
    struct sandbox *sandbox = &launch->sandbox;
    cleanup_message struct message ready = {0};
    if (expect(launch, MESSAGE_READY, &ready, error) < 0)
        return -1;
    launch->init_handle = steal_fd(&ready.fds[READY_PROCESS]);
    sandbox->init = ready.sender;
    sandbox->mount_ns = steal_fd(&ready.fds[READY_MOUNTS]);
    sandbox->root = steal_fd(&ready.fds[READY_ROOT]);
    if ((sandbox->user_ns = ioctl(sandbox->mount_ns, NS_GET_USERNS)) < 0)
        return error_errno(error, "cannot open the sandbox's user namespace");
    return fittings_install(&launch->fittings, sandbox, error);
}

int launch_await_filters(struct launch *launch, int *listener, struct error *error)
{
    cleanup_message struct message confined = {0};
    if (expect(launch, MESSAGE_CONFINED, &confined, error) < 0)
        return -1;
    if (confined.fd_count > 0)
        *listener = steal_fd(&confined.fds[0]);
    else
        *listener = confined.value > 0 ? -confined.value : -ENOENT;
    return 0;
}
