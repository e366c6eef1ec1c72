/*
 * fail-call N NAME COMMAND...: runs Warden and fails the Nth system call that any of its processes
 * makes from main() on, bubblewrap's included. The confined program, called NAME, is left alone.
 * x86-64.
 *
 * FAIL_IN       only the calls of the program of this name count
 * FAIL_AFTER    calls count only once this file exists
 * FAIL_REPEATS  how many calls from one place in the code count once the command runs
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_REPEATS = 4,
    NAME_LENGTH = 15, /* in /proc/PID/comm */
    MAX_SITES = 4096,
};

static long countdown;
static const char *confined_name;
static const char *only_name;
static const char *awaited_file;
static long max_repeats = DEFAULT_REPEATS;
static bool is_counting;
static bool has_command_started;
static pid_t victim;
static unsigned long long victim_argument;

/*
 * warden-broker traces its child, and a process has only one tracer. So the broker stays stopped at
 * its fork while the child confines itself. It goes on when the child waits for it, or has ended.
 */
static struct {
    pid_t pid;
    bool is_held;
    bool has_child;
} broker;

/* Most stops follow one of the same process, and /proc is slow. */
static pid_t last_named;

static const char *name_of(pid_t pid)
{
    static char name[32];
    char path[64];
    if (pid == last_named)
        return name;
    last_named = pid;
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, name, sizeof name);
    name[length > 0 ? length - 1 : 0] = '\0';
    if (fd >= 0)
        close(fd);
    return name;
}

/* The kernel never fails these for lack of resources, so no program can be asked to cope. */
static bool can_fail(unsigned long long call)
{
    static const unsigned never[] = {
        SYS_exit,      SYS_exit_group, SYS_rt_sigreturn,    SYS_rt_sigprocmask,  SYS_futex,
        SYS_getpid,    SYS_getppid,    SYS_gettid,          SYS_getuid,          SYS_geteuid,
        SYS_getgid,    SYS_getegid,    SYS_umask,           SYS_close,           SYS_brk,
        SYS_rseq,      SYS_arch_prctl, SYS_set_tid_address, SYS_set_robust_list, SYS_uname,
        SYS_getrandom, SYS_wait4,
    };
    for (size_t i = 0; i < sizeof never / sizeof *never; i++)
        if (never[i] == call)
            return false;
    return true;
}

/* Nor a write to an eventfd. Only its length tells: /proc hides the supervisor's descriptors. */
static bool is_eventfd_write(const struct user_regs_struct *registers)
{
    return registers->orig_rax == SYS_write && registers->rdx == sizeof(eventfd_t);
}

/* Nor the call that lets a tracee go on. */
static bool is_ptrace_resume(const struct user_regs_struct *registers)
{
    return registers->orig_rax == SYS_ptrace &&
           (registers->rdi == PTRACE_CONT || registers->rdi == PTRACE_LISTEN);
}

/*
 * While the command runs, the same calls come again and again, for each sample of the limits and
 * each file that it opens. Without this, a slower machine would have more calls to fail.
 */
static bool is_repeat(const struct user_regs_struct *registers)
{
    static struct site {
        unsigned long long code, stack;
        int count;
    } sites[MAX_SITES];
    for (struct site *site = sites; site < sites + MAX_SITES; site++) {
        if (site->count == 0)
            *site = (struct site){registers->rip, registers->rsp};
        if (site->code == registers->rip && site->stack == registers->rsp)
            return ++site->count > max_repeats;
    }
    return false;
}

static bool is_chosen_program(pid_t pid)
{
    return !only_name || strncmp(name_of(pid), only_name, NAME_LENGTH) == 0;
}

static bool is_chosen(pid_t pid, const struct user_regs_struct *registers)
{
    /* main() starts by checking that the standard streams are open. */
    is_counting |= registers->orig_rax == SYS_fcntl && registers->rsi == F_GETFD;
    bool is_entry = registers->rax == (unsigned long long)-ENOSYS;
    if (!is_counting || !is_entry || !can_fail(registers->orig_rax) ||
        is_eventfd_write(registers) || is_ptrace_resume(registers) || !is_chosen_program(pid) ||
        (awaited_file && access(awaited_file, F_OK) < 0))
        return false;
    return !(has_command_started && is_repeat(registers)) && --countdown == 0;
}

static void inject(pid_t pid, struct user_regs_struct *registers)
{
    if (pid == victim) {
        registers->rax = (unsigned long long)-ENOMEM;
        registers->rdi = victim_argument;
        victim = 0;
    } else if (is_chosen(pid, registers)) {
        fprintf(stderr, "injected into call %llu of %s\n", registers->orig_rax, name_of(pid));
        victim = pid;
        victim_argument = registers->rdi;
        /* close(-1) does nothing. For an invalid call number, a seccomp allow list would kill. */
        registers->orig_rax = SYS_close;
        registers->rdi = (unsigned long long)-1;
    } else {
        return;
    }
    ptrace(PTRACE_SETREGS, pid, NULL, registers);
}

static bool is_child_of_broker(pid_t pid)
{
    return broker.pid && !broker.has_child && pid != broker.pid &&
           strcmp(name_of(pid), "warden-broker") == 0;
}

static void continue_process(pid_t pid, long signal)
{
    bool needs_calls = pid == victim || is_child_of_broker(pid) ||
                       (countdown > 0 && (!is_counting || is_chosen_program(pid)));
    ptrace(needs_calls ? PTRACE_SYSCALL : PTRACE_CONT, pid, NULL, signal);
}

static void give_child_to_broker(pid_t child)
{
    ptrace(PTRACE_DETACH, child, NULL, 0L);
    broker.has_child = has_command_started = true;
    if (broker.is_held)
        continue_process(broker.pid, 0);
}

static void on_call(pid_t pid)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, pid, NULL, &registers) < 0)
        return;
    if (registers.orig_rax == SYS_recvmsg && is_child_of_broker(pid)) {
        give_child_to_broker(pid);
        return;
    }
    inject(pid, &registers);
    continue_process(pid, 0);
}

static void on_exec(pid_t pid)
{
    last_named = 0;
    if (strcmp(name_of(pid), confined_name) == 0) {
        has_command_started = true;
        ptrace(PTRACE_DETACH, pid, NULL, 0L);
        return;
    }
    if (strcmp(name_of(pid), "warden-broker") == 0)
        broker.pid = pid;
    continue_process(pid, 0);
}

static void on_stop(pid_t pid, int status)
{
    int event = status >> 16, signal = WSTOPSIG(status);
    if (signal == (SIGTRAP | 0x80))
        on_call(pid);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(pid);
    else if (event == PTRACE_EVENT_FORK && pid == broker.pid && !broker.has_child)
        broker.is_held = true;
    else if (event == PTRACE_EVENT_EXIT && is_child_of_broker(pid))
        give_child_to_broker(pid);
    else
        continue_process(pid, signal == SIGTRAP || signal == SIGSTOP ? 0 : signal);
}

/* It returns only when every process has ended, so an orphan shows as a hang. */
int main(int argc, char **argv)
{
    const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                         PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                         PTRACE_O_EXITKILL;
    int status = 0;
    int result = 1;
    if (argc < 4)
        return 2;
    countdown = strtol(argv[1], NULL, 10);
    confined_name = argv[2];
    only_name = getenv("FAIL_IN");
    awaited_file = getenv("FAIL_AFTER");
    const char *repeats = getenv("FAIL_REPEATS");
    if (repeats)
        max_repeats = strtol(repeats, NULL, 10);
    pid_t warden = fork();
    if (warden == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
        execv(argv[3], argv + 3);
    if (warden <= 0 || waitpid(warden, &status, 0) < 0 ||
        ptrace(PTRACE_SETOPTIONS, warden, NULL, options) < 0)
        return 2;
    for (pid_t pid = warden; pid > 0; pid = waitpid(-1, &status, __WALL))
        if (WIFSTOPPED(status))
            on_stop(pid, status);
        else if (pid == warden)
            result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return result;
}
