#include "core/platform.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

#include "core/session.h"

static const struct {
    int number;
    unsigned char meaning;
} forwarded[] = {
    {SIGHUP, WARDEN_SIGNAL_HANGUP},   {SIGINT, WARDEN_SIGNAL_INTERRUPT},
    {SIGQUIT, WARDEN_SIGNAL_QUIT},    {SIGTERM, WARDEN_SIGNAL_TERMINATE},
    {SIGUSR1, WARDEN_SIGNAL_USER1},   {SIGUSR2, WARDEN_SIGNAL_USER2},
    {SIGWINCH, WARDEN_SIGNAL_RESIZE}, {SIGTSTP, WARDEN_SIGNAL_SUSPEND},
    {SIGCONT, WARDEN_SIGNAL_RESUME},
};

static volatile sig_atomic_t signal_socket = -1;

/* A signal that the caller ignores, as under nohup, stays ignored for the command to inherit. */
static int handle(int number, void (*handler)(int))
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) < 0)
        return -1;
    if (action.sa_handler == SIG_IGN)
        return 0;
    action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
    return sigaction(number, &action, NULL);
}

/* Caught, not ignored: exec resets a handler, so the command gets the default. */
static void on_failed_write(int number)
{
    (void)number;
}

/* nanomsg aborts when it runs out of memory or descriptors. The sandbox ends with this process. */
static void on_abort(int number)
{
    static const char message[] = "warden: aborted, probably out of memory or descriptors\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_REFUSED);
}

int platform_start(struct error *error)
{
    /* With SIGCHLD ignored, the kernel would reap children before their status is read. */
    if (handle(SIGPIPE, on_failed_write) < 0 || handle(SIGXFSZ, on_failed_write) < 0 ||
        handle(SIGABRT, on_abort) < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return error_errno(error, "cannot set up signals");
    return 0;
}

void platform_explain_load(const char *path, struct error *error)
{
    const char *cause = dlopen(path, RTLD_NOW | RTLD_LOCAL) ? NULL : dlerror();
    error_format(error, 0, "%s", cause ? cause : "out of memory or descriptors");
}

int platform_socket_pair(evutil_socket_t pair[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair);
}

int platform_wait_open(struct waiter *waiter, warden_handle handle)
{
    *waiter = (struct waiter){.socket = (int)handle};
    return 0;
}

void platform_wait_close(struct waiter *waiter)
{
    waiter->socket = -1;
}

static void on_signal(int number)
{
    int saved = errno;
    for (size_t i = 0; i < COUNT(forwarded); i++)
        if (forwarded[i].number == number)
            (void)!write(signal_socket, &forwarded[i].meaning, 1);
    errno = saved;
}

int platform_catch_signals(evutil_socket_t socket)
{
    signal_socket = socket;
    for (size_t i = 0; i < COUNT(forwarded); i++)
        if (handle(forwarded[i].number, on_signal) < 0)
            return -1;
    return 0;
}

void platform_restore_signals(void)
{
    for (size_t i = 0; signal_socket >= 0 && i < COUNT(forwarded); i++)
        handle(forwarded[i].number, SIG_DFL);
    signal_socket = -1;
}

void platform_suspend(void)
{
    raise(SIGSTOP);
}

void platform_drop_streams(void)
{
    cleanup_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
}
