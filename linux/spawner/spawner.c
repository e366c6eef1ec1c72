#include "linux/spawner/spawner.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/os/file.h"
#include "lib/plugin/plugin_support.h"

/* What a terminal sends to a whole job goes to the command's group. */
static const struct {
    enum message_type recipient;
    int number;
} signals[] = {
    [WARDEN_SIGNAL_HANGUP] = {MESSAGE_SIGNAL_GROUP, SIGHUP},
    [WARDEN_SIGNAL_INTERRUPT] = {MESSAGE_SIGNAL_GROUP, SIGINT},
    [WARDEN_SIGNAL_QUIT] = {MESSAGE_SIGNAL_GROUP, SIGQUIT},
    [WARDEN_SIGNAL_RESIZE] = {MESSAGE_SIGNAL_GROUP, SIGWINCH},
    [WARDEN_SIGNAL_TERMINATE] = {MESSAGE_SIGNAL_COMMAND, SIGTERM},
    [WARDEN_SIGNAL_USER1] = {MESSAGE_SIGNAL_COMMAND, SIGUSR1},
    [WARDEN_SIGNAL_USER2] = {MESSAGE_SIGNAL_COMMAND, SIGUSR2},
    [WARDEN_SIGNAL_SUSPEND] = {MESSAGE_SIGNAL_ALL, SIGSTOP},
    [WARDEN_SIGNAL_RESUME] = {MESSAGE_SIGNAL_ALL, SIGCONT},
    [WARDEN_SIGNAL_TERMINATE_ALL] = {MESSAGE_SIGNAL_ALL, SIGTERM},
};

int spawner_memory_file(const struct buffer *bytes, struct error *error)
{
    cleanup_fd int fd = memfd_create("warden", MFD_CLOEXEC);
    if (fd < 0 || file_write_all(fd, bytes->data, bytes->length) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot make a file in memory");
    return steal_fd(&fd);
}

uint32_t spawner_add_strings(struct buffer *file, const char *const *strings,
                             const struct warden_host *host)
{
    uint32_t count = 0;
    for (; strings[count]; count++) {
        cleanup_free char *text =
            host ? plugin_substitute(host, strings[count]) : strdup(strings[count]);
        if (text)
            buffer_add(file, text, strlen(text) + 1);
        file->failed |= !text;
    }
    return count;
}

int spawner_check_streams(struct error *error)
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

int spawner_save_core_limit(struct rlimit *limit, struct error *error)
{
    return getrlimit(RLIMIT_CORE, limit) < 0 ? error_errno(error, "cannot read RLIMIT_CORE") : 0;
}

struct message spawner_setup_message(const struct warden_host *host, int file)
{
    struct message message = {MESSAGE_SETUP,
                              PROTOCOL_VERSION,
                              {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, file},
                              SETUP_COUNT};
    const struct warden_stdio *stdio =
        (const struct warden_stdio *)host->take(host, WARDEN_ITEM_STDIO, 0);
    if (stdio) {
        message.fds[SETUP_STDIN] = (int)stdio->input;
        message.fds[SETUP_STDOUT] = (int)stdio->output;
    }
    return message;
}

void spawner_report_exec_failure(const struct warden_host *host, const char *program, int code)
{
    const char *hint = "";
    if (code == ENOENT)
        hint = " (the program, its interpreter or its loader is not in the sandbox; `warden check` "
               "shows what is)";
    else if (code == ENOEXEC)
        hint = " (a script needs a #! line)";
    else if (code == EACCES)
        hint = " (it may be hidden by the policy, or on a file system that allows no programs)";
    struct error error;
    error_format(&error, 0, "cannot execute %s: %s%s", program, strerror(code), hint);
    /* These say nothing about the command, so they are Warden's failure and not its status. */
    if (code == ENOMEM || code == EMFILE || code == ENFILE || code == EAGAIN || code == EIO)
        host->fail(host, error.message);
    else
        host->notice(host, NULL, error.message);
}

int spawner_send_signal(int channel, uint32_t signal, struct error *error)
{
    if (signal >= COUNT(signals) || !signals[signal].number)
        return error_set(error, "unknown signal %u", signal);
    struct message message = {.type = signals[signal].recipient, .value = signals[signal].number};
    if (channel >= 0 && message_send(channel, &message) < 0 && errno != EPIPE &&
        errno != ECONNRESET)
        return error_errno(error, "cannot pass on a signal");
    return 0;
}
