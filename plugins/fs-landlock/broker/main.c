/*
 * warden-broker: the parent, subreaper and tracer of a sandbox that has no namespaces. It makes the
 * sandbox's file and socket calls for it. When it ends, the kernel kills every process that it
 * traces.
 */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

#include "plugins/fs-landlock/broker/blocked_calls.h"
#include "plugins/fs-landlock/broker/call_table.h"
#include "plugins/fs-landlock/broker/command.h"
#include "plugins/fs-landlock/broker/datagrams.h"
#include "plugins/fs-landlock/broker/git_files.h"
#include "plugins/fs-landlock/broker/landlock.h"
#include "plugins/fs-landlock/broker/leftovers.h"
#include "plugins/fs-landlock/broker/notify.h"
#include "plugins/fs-landlock/broker/own_files.h"
#include "plugins/fs-landlock/broker/processes.h"
#include "plugins/fs-landlock/broker/report.h"
#include "plugins/fs-landlock/broker/tcp_sockets.h"
#include "plugins/fs-landlock/broker/tracer.h"

/* Linux 6.6: the caller and the broker take turns on one CPU. */
#define NOTIFY_SET_FLAGS _IOW('!', 4, uint64_t)
#define NOTIFY_SYNC_WAKE_UP 1UL

enum {
    BLOCKED_CHECK_MS = 20,
    SWEEP_MS = 250,
    WAIT_BATCH = 256,
    GRACE_SECONDS = 5,
    CHANNEL_CLOSE_MS = 1000,
};

static struct broker broker;
static struct command command;

static _Noreturn void finish(int status)
{
    processes_kill();
    git_files_commit(&broker);
    own_files_remove(&broker);
    must(message_send(BROKER_CHANNEL, &(struct message){MESSAGE_EXITED, status}), NULL);
    _exit(0);
}

static _Noreturn void fail_without_worker(void)
{
    processes_kill();
    own_files_remove(&broker);
    /* A supervisor that dies takes the worker with it, a moment before its channel closes. */
    struct pollfd channel = {BROKER_CHANNEL};
    bool is_orphan = TEMP_FAILURE_RETRY(poll(&channel, 1, CHANNEL_CLOSE_MS)) > 0;
    errno = EPIPE;
    broker_fail(is_orphan ? NULL : "go on without warden-file-worker");
}

static void handle_stops(int signals)
{
    struct signalfd_siginfo ignored;
    int status = 0;
    must(read(signals, &ignored, sizeof ignored), "read a signal");
    for (int i = 0; i < WAIT_BATCH; i++) {
        pid_t thread = waitpid(-1, &status, WNOHANG | __WALL);
        if (thread <= 0)
            return;
        if (WIFSTOPPED(status))
            broker_handle_stop(&broker, thread, status);
        else if (thread == command.process)
            finish(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
    }
    must(raise(SIGCHLD), "note further stops");
}

static void handle_message(void)
{
    cleanup_message struct message message = {0};
    int received = message_receive(BROKER_CHANNEL, &message);
    if (received < 0 && errno == EPIPE)
        finish(128 + SIGKILL);
    must(received, "hear from the supervisor");
    if (message.type == MESSAGE_RULES)
        rules_replace(&broker, &message);
    else if (message.type == MESSAGE_PUBLISH)
        tcp_publish(&broker, (uint16_t)message.value);
    else if (message.type == MESSAGE_SIGNAL_ALL)
        processes_signal(0, message.value, 0);
    /* A command that has left its group still gets what was meant for the group. */
    else if (message.type == MESSAGE_SIGNAL_GROUP && getpgid(command.process) == command.process)
        processes_signal(command.process, message.value, 0);
    else
        kill(command.process, message.value);
}

static void handle_call(void)
{
    struct seccomp_notif notification = {0};
    /* ENOENT: a signal has withdrawn it. */
    if (ioctl(broker.listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0) {
        must(errno == ENOENT || errno == EINTR ? 0 : -1, "receive a system call");
        return;
    }
    struct call call = {&broker,
                        call_table_find(notification.data.nr),
                        notification.id,
                        {broker.proc, (pid_t)notification.pid},
                        {notification.data.arch, notification.data.nr}};
    memcpy(&call.raw.arguments[1], notification.data.args, sizeof notification.data.args);
    if (broker.setup->reports_everything)
        report_call(&call);
    broker.missing_length = 0;
    long result = call.entry ? call.entry->handle(&call) : CALL_CONTINUES;
    if (result == -ENOENT && broker.missing_length)
        report_missing(&call);
    call_answer(&call, result);
}

/* Does what is due, and returns the time until more is, for poll(). */
static int run_timers(void)
{
    static int64_t checked_at, swept_at;
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (now - checked_at >= BLOCKED_CHECK_MS) {
        checked_at = now;
        blocked_calls_check(&broker);
    }
    if (now - swept_at >= SWEEP_MS) {
        swept_at = now;
        socket_copies_sweep(&broker);
    }
    if (broker.blocked.count || broker.git_writes.count)
        return BLOCKED_CHECK_MS;
    return broker.sockets.count ? SWEEP_MS : -1;
}

static _Noreturn void serve(int signals)
{
    struct pollfd events[] = {{BROKER_CHANNEL, POLLIN},
                              {signals, POLLIN},
                              {datagrams_watch(&broker), POLLIN},
                              {broker.listener, POLLIN},
                              {BROKER_WORKER}};
    for (;;) {
        must(TEMP_FAILURE_RETRY(poll(events, COUNT(events), run_timers())), "wait");
        /* New rules hold for every call that comes after them. */
        if (events[0].revents) {
            handle_message();
            continue;
        }
        if (events[4].revents)
            fail_without_worker();
        git_files_commit(&broker);
        if (events[3].revents & POLLIN)
            handle_call();
        if (events[1].revents)
            handle_stops(signals);
        if (events[2].revents)
            datagrams_relay(&broker);
    }
}

/* The closed channel ends the broker. This is for one that waits in a call, and cannot see that. */
static void on_supervisor_death(int number)
{
    (void)number;
    alarm(GRACE_SECONDS);
}

static int watch_signals(void)
{
    sigset_t set;
    sigfillset(&set);
    must(sigprocmask(SIG_SETMASK, &set, NULL), "block signals");
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return (int)must(signalfd(-1, &set, SFD_CLOEXEC), "watch for signals");
}

static int open_proc(void)
{
    char self[16] = "";
    int proc = (int)must(open("/proc", O_PATH | O_CLOEXEC), "open /proc");
    must(readlinkat(proc, "self", self, sizeof self - 1), "find itself in /proc");
    errno = ESRCH;
    must(strtol(self, NULL, 10) == getpid() ? 0 : -1, "use the /proc of another pid namespace");
    return proc;
}

/* After the fork, since the command must not inherit any of it. */
static void finish_setup(void)
{
    struct sigaction death = {.sa_handler = on_supervisor_death, .sa_flags = SA_RESTART};
    struct rlimit files;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGHUP);
    sigaddset(&set, SIGALRM);
    must(sigaction(SIGHUP, &death, NULL), "handle a signal");
    must(sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL), "handle a signal");
    must(sigprocmask(SIG_UNBLOCK, &set, NULL), "unblock signals");
    must(prctl(PR_SET_PDEATHSIG, SIGHUP, 0, 0, 0), "watch the supervisor");
    must(getrlimit(RLIMIT_NOFILE, &files), "read a limit");
    must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}), "set a limit");
    (void)ioctl(broker.listener, NOTIFY_SET_FLAGS, NOTIFY_SYNC_WAKE_UP);
    filter_own_calls();
}

int main(void)
{
    for (int fd = BROKER_CHANNEL; fd <= BROKER_WORKER; fd++)
        must(fcntl(fd, F_SETFD, FD_CLOEXEC), "run by itself; use `warden run`");
    int signals = watch_signals();
    broker.proc = open_proc();
    must(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "adopt orphans");
    drop_privileges();
    command_receive(&command, &broker);
    landlock_confine_broker(&broker, command.descriptors.fds);
    leftovers_remove_killed_runs("/tmp");
    expect(MESSAGE_CONFINE);
    command_confine(&command, &broker);
    finish_setup();
    must(message_send(BROKER_CHANNEL, &(struct message){MESSAGE_CONFINED}), "report");
    expect(MESSAGE_START);
    command_start(&command);
    serve(signals);
}
