#include "linux/tracer/tracer.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "linux/init/protocol.h"
#include "linux/tracer/registers.h"
#include "linux/tracer/syscall_filter.h"
#include "linux/tracer/triage.h"

enum {
    SECCOMP_SIGNAL_CODE = 1, /* SYS_SECCOMP */
    SYSCALL_EXIT_STOP = SIGTRAP | 0x80,
    SLEEP_NANOSECONDS = 50000,
    SLEEP_TRIES = 20000,
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define IGNORED_BY_DEFAULT (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

/* With the stop at an execve, a thread that takes over its leader's id is never resumed for it. */
int tracer_attach(pid_t child)
{
    long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD |
                   PTRACE_O_EXITKILL;
    return ptrace(PTRACE_SEIZE, child, 0, options) < 0 ? -1 : 0;
}

/* This fails only for a thread that has been killed meanwhile. */
static int resume(pid_t thread, int signal)
{
    ptrace(PTRACE_CONT, thread, 0, (long)signal);
    return 0;
}

static int send_report(int socket, const struct syscall_report *report)
{
    size_t size = REPORT_HEAD + report->length;
    return TEMP_FAILURE_RETRY(send(socket, report, size, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

static int report_stop(struct tracer *tracer, struct syscall_report *report)
{
    report->stops = true;
    tracer->waiting = report->thread;
    return send_report(tracer->stops, report);
}

static int handle_syscall(struct tracer *tracer, struct tracee tracee)
{
    struct __ptrace_syscall_info info;
    struct syscall_report report;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee.thread, sizeof info, &info) < 0 ||
        info.op != PTRACE_SYSCALL_INFO_SECCOMP)
        return resume(tracee.thread, 0);
    struct raw_syscall raw = {info.arch, (int)info.seccomp.nr};
    memcpy(&raw.arguments[1], info.seccomp.args, sizeof info.seccomp.args);
    syscall_decode(tracee, &raw, &report);
    enum triage triage = triage_call(tracee, &report, tracer->level);
    if (triage == TRIAGE_EEXIST)
        registers_set_result(tracee.thread, -EEXIST);
    return triage == TRIAGE_REPORT ? report_stop(tracer, &report) : resume(tracee.thread, 0);
}

static bool remove_awaited(struct tracer *tracer, pid_t thread)
{
    for (size_t i = 0; i < tracer->awaited_count; i++)
        if (tracer->awaited[i] == thread) {
            tracer->awaited[i] = tracer->awaited[--tracer->awaited_count];
            return true;
        }
    return false;
}

static int report_result(struct tracer *tracer, pid_t thread)
{
    struct __ptrace_syscall_info info;
    struct syscall_report report;
    bool is_alive = ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) > 0;
    remove_awaited(tracer, thread);
    memset(&report, 0, REPORT_HEAD);
    report.thread = thread;
    report.call = REPORT_UNKNOWN_CALL;
    report.has_returned = true;
    report.result = is_alive ? (int32_t)info.exit.rval : -ESRCH;
    return report_stop(tracer, &report);
}

static bool is_ignored(struct tracee tracee, int signal)
{
    uint64_t by_default = IGNORED_BY_DEFAULT & ~tracee_status(tracee, "SigCgt", 16);
    return (by_default | tracee_status(tracee, "SigIgn", 16)) & SIGNAL_BIT(signal);
}

void tracer_pass_on_stop(struct tracee tracee, int status)
{
    int event = status >> 16, signal = WSTOPSIG(status);
    /* The kernel drops an ignored signal when it is sent, but wakes a traced thread for it. */
    if (event == 0 && registers_show_interrupted_wait(tracee.thread) && is_ignored(tracee, signal))
        registers_restart_call(tracee.thread);
    /* Job control: the thread stays stopped until SIGCONT. */
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
        ptrace(PTRACE_LISTEN, tracee.thread, 0, 0);
    else
        resume(tracee.thread, event == 0 ? signal : 0);
}

static int handle_signal(struct tracer *tracer, struct tracee tracee, int signal)
{
    siginfo_t info;
    if (signal == SIGSYS && ptrace(PTRACE_GETSIGINFO, tracee.thread, 0, &info) == 0 &&
        info.si_code == SECCOMP_SIGNAL_CODE && info.si_errno == NAMESPACE_TRAP) {
        struct syscall_report report;
        registers_set_result(tracee.thread, -EPERM);
        syscall_decode(tracee, &(struct raw_syscall){info.si_arch, info.si_syscall}, &report);
        return report_stop(tracer, &report);
    }
    tracer_pass_on_stop(tracee, W_STOPCODE(signal));
    return 0;
}

int tracer_handle_stop(struct tracer *tracer, pid_t thread, int status)
{
    struct tracee tracee = {tracer->proc, thread};
    int event = status >> 16;
    if (!WIFSTOPPED(status))
        return remove_awaited(tracer, thread) ? report_result(tracer, thread) : 0;
    if (WSTOPSIG(status) == SYSCALL_EXIT_STOP)
        return report_result(tracer, thread);
    if (event == PTRACE_EVENT_SECCOMP)
        return handle_syscall(tracer, tracee);
    if (event == 0)
        return handle_signal(tracer, tracee, WSTOPSIG(status));
    tracer_pass_on_stop(tracee, status);
    return 0;
}

int tracer_resume(struct tracer *tracer)
{
    cleanup_message struct message answer = {0};
    if (message_receive(tracer->stops, &answer) < 0 || answer.type != MESSAGE_RESUME)
        return -1;
    bool wants_result = answer.value == RESUME_RUN_AND_REPORT;
    if (answer.value <= RESUME_SUCCEED)
        registers_set_result(tracer->waiting, answer.value);
    if (wants_result && tracer->awaited_count < COUNT(tracer->awaited))
        tracer->awaited[tracer->awaited_count++] = tracer->waiting;
    ptrace(wants_result ? PTRACE_SYSCALL : PTRACE_CONT, tracer->waiting, 0, 0);
    tracer->waiting = 0;
    return 0;
}

/* The thread has sent its FUSE request, but may not have gone to sleep yet. */
static int read_current_syscall(struct tracee tracee, struct raw_syscall *raw)
{
    char text[256];
    for (int i = 0; i < SLEEP_TRIES; i++) {
        if (tracee_read_proc(tracee, "syscall", text, sizeof text) < 0)
            return -1;
        if (strcmp(text, "running\n") != 0)
            return syscall_parse(text, raw);
        nanosleep(&(struct timespec){0, SLEEP_NANOSECONDS}, NULL);
    }
    return -1;
}

static int describe(const struct tracer *tracer, struct tracee tracee)
{
    struct raw_syscall raw = {0};
    struct syscall_report report;
    if (read_current_syscall(tracee, &raw) < 0)
        raw.number = -1;
    syscall_decode(tracee, &raw, &report);
    report.stops = syscall_stops(&raw, tracer->level);
    return send_report(tracer->queries, &report);
}

/* A pidfd is how the supervisor learns the process id in its own namespace. */
static int identify(const struct tracer *tracer, struct tracee tracee)
{
    cleanup_message struct message answer = {.type = MESSAGE_IDENTIFY};
    answer.fds[0] = (int)syscall(SYS_pidfd_open, (pid_t)tracee_status(tracee, "Tgid", 10), 0);
    answer.fd_count = answer.fds[0] >= 0;
    return message_send(tracer->queries, &answer);
}

int tracer_answer_query(const struct tracer *tracer)
{
    cleanup_message struct message query = {0};
    if (message_receive(tracer->queries, &query) < 0)
        return -1;
    struct tracee tracee = {tracer->proc, query.value};
    return query.type == MESSAGE_DESCRIBE ? describe(tracer, tracee) : identify(tracer, tracee);
}
