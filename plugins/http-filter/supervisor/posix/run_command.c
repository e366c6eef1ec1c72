#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/base/text.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/os/posix/namespace_task.h"
#include "linux/path_plan/interpreter.h"
#include "plugins/http-filter/supervisor/platform.h"

#define SCRIPT_HEAD_SIZE 256

bool command_is_program(const char *path)
{
    struct os_status status;
    return os_stat(path, &status) == 0 && status.kind == OS_FILE && access(path, X_OK) == 0;
}

/* Adds each place that is tried for a name, up to the one that has the program. */
int command_list_candidates(const struct http_filter *filter, const struct source *source,
                            const char *name, struct list *candidates)
{
    const char *search = plugin_getenv(filter->host, "PATH");
    if (strchr(name, '/'))
        return list_give(candidates,
                         path_expand(source->rule->directory, filter->host->run->home, name));
    for (search = search ? search : "/usr/local/bin:/usr/bin:/bin"; *search;) {
        cleanup_free char *directory = text_slice(search, strcspn(search, ":"));
        if (!directory)
            return -1;
        search += strlen(directory) + (search[strlen(directory)] == ':');
        if (!path_is_absolute(directory))
            continue;
        if (list_give(candidates, path_clean(directory, name)) < 0)
            return -1;
        if (command_is_program(candidates->items[candidates->count - 1]))
            break;
    }
    return 0;
}

int command_list_interpreters(const char *program, struct list *names, struct error *error)
{
    char head[SCRIPT_HEAD_SIZE + 1] = "";
    cleanup_fd int fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd < 0 ? errno != EACCES : read(fd, head, SCRIPT_HEAD_SIZE) < 0)
        return error_errno(error, "cannot read %s", program);
    return interpreter_parse_line(head, names) < 0 ? error_memory(error) : 0;
}

struct command_child {
    const struct source *source;
    int output;
    pid_t parent;
    sigset_t signal_mask;
};

/* Its stdin is not Warden's, which belongs to the MCP client. A prompt can use the terminal. */
LEFT_BY_EXEC static int execute(struct namespace_task *task)
{
    const struct command_child *child = task->subject;
    const struct source *source = child->source;
    if (namespace_task_unshare_fds() < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM, 0, 0, 0) < 0 ||
        getppid() != child->parent)
        return -1;
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(child->output, STDOUT_FILENO) < 0 ||
        chdir(source->rule->directory) < 0 ||
        sigprocmask(SIG_SETMASK, &child->signal_mask, NULL) < 0)
        return -1;
    return execve(source->program, (char *const *)list_strings(&source->command),
                  (char *const *)os_environment());
}

/* Until it exits, and not until the pipe closes: an agent that it starts may keep that open. */
static int collect(int pidfd, int pipe, struct buffer *output, struct error *error)
{
    int64_t deadline = os_steady_time() / 1000 + PATIENCE_SECONDS * INT64_C(1000);
    struct pollfd ready[] = {{pipe, POLLIN}, {pidfd, POLLIN}};
    char bytes[4096];
    while (output->length <= OUTPUT_LIMIT) {
        int64_t left = deadline - os_steady_time() / 1000;
        int count = left > 0 ? (int)TEMP_FAILURE_RETRY(poll(ready, COUNT(ready), (int)left)) : 0;
        if (count == 0)
            return error_set(error, "it took over %d seconds", PATIENCE_SECONDS);
        /* The pipe is polled first, so it may have got its last bytes since. */
        if (count > 0 && !ready[0].revents && (count = poll(ready, 1, 0)) == 0)
            return 0;
        ssize_t length = count < 0 ? -1 : read(pipe, bytes, sizeof bytes);
        if (length < 0 || output->failed)
            return error_errno(error, "cannot read its output");
        buffer_add(output, bytes, (size_t)length);
        if (length == 0)
            ready[0].fd = -1;
    }
    return error_set(error, "it printed over 64 KiB");
}

int command_run(const struct http_filter *filter, const struct source *source,
                struct buffer *output, struct error *error)
{
    (void)filter;
    int ends[2], status = 0;
    cleanup_fd int pidfd = -1;
    if (!source->program)
        return error_set(error, "there is no such program, or it is not executable");
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make a pipe");
    cleanup_fd int reader = ends[0];
    struct command_child child = {source, ends[1], getpid()};
    struct namespace_task task = {execute, &child, "start it"};
    pthread_sigmask(SIG_SETMASK, NULL, &child.signal_mask);
    pid_t pid = namespace_task_start(&task, 0, &pidfd, error);
    close_fd(&ends[1]);
    if (pid < 0)
        return -1;
    if (collect(pidfd, reader, output, error) < 0) {
        if (kill(pid, SIGKILL) == 0)
            namespace_task_reap(pid);
        return -1;
    }
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return error_errno(error, "cannot get its exit status");
    if (WIFSIGNALED(status))
        return error_set(error, "it was killed by signal %d", WTERMSIG(status));
    return status ? error_set(error, "it exited with %d", WEXITSTATUS(status)) : 0;
}

/*
 * The hard limit stays, so that the spawner can give the command the caller's limit. No core file
 * fits in one byte, and 1 is the only limit that the kernel heeds if core_pattern is a pipe.
 */
int forbid_core_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) < 0)
        return -1;
    limit.rlim_cur = limit.rlim_max > 0;
    return setrlimit(RLIMIT_CORE, &limit);
}
