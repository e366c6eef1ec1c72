/*
 * The sandbox's first process. It holds the command back until MESSAGE_START, forwards
 * signals, reaps, and runs the tracer. When it ends, the kernel ends every other process of the
 * sandbox, and it ends as soon as its channel closes: that is why no death of the supervisor leaves
 * an orphan.
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "linux/init/protocol.h"
#include "linux/tracer/tracer.h"

/* Compiled from linux/seccomp/init_filter.c. */
extern const struct sock_fprog init_filter;

enum {
    CHANNEL = 3,
    WAIT_BATCH = 1024,
};

struct command {
    struct message descriptors;
    const struct setup *setup;
    struct sock_fprog filter;
    struct sock_fprog audit_filter; /* its instructions fall through into `filter` */
    const char *directory;
    const char *program;
    char **arguments;
    char **environment;
};

/* Standard error is a pipe to the supervisor, which shows the text. */
static long must(long result, const char *what)
{
    if (result >= 0)
        return result;
    dprintf(STDERR_FILENO, "cannot %s: %s\n", what, strerror(errno));
    _exit(INIT_FAILED);
}

static void send_status(enum message_type type, int value)
{
    must(message_send(CHANNEL, &(struct message){.type = type, .value = value}), "report");
}

/* Init exits on EOF or any other message. */
static struct message expect(enum message_type type)
{
    struct message message;
    if (message_receive(CHANNEL, &message) < 0 || message.type != (int32_t)type)
        _exit(INIT_FAILED);
    return message;
}

static struct sock_fprog take_program(char **cursor, size_t bytes)
{
    struct sock_fprog program = {(unsigned short)(bytes / sizeof *program.filter), (void *)*cursor};
    *cursor += bytes;
    return program;
}

static void receive_command(struct command *command)
{
    struct stat status;
    command->descriptors = expect(MESSAGE_SETUP);
    errno = EPROTO;
    if (command->descriptors.value != PROTOCOL_VERSION ||
        command->descriptors.fd_count != SETUP_COUNT)
        must(-1, "work with this version of fs-bwrap");
    int file = command->descriptors.fds[SETUP_FILE];
    must(fstat(file, &status), "read the command");
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    must(bytes == MAP_FAILED ? -1 : 0, "read the command");
    command->setup = bytes;
    char *cursor = (char *)bytes + sizeof *command->setup;
    command->audit_filter = take_program(&cursor, command->setup->audit_filter_bytes);
    command->filter = take_program(&cursor, command->setup->filter_bytes);
    command->audit_filter.len += command->filter.len;
    command->directory = take_string(&cursor);
    command->program = take_string(&cursor);
    command->arguments = take_strings(&cursor, command->setup->argument_count);
    command->environment = take_strings(&cursor, command->setup->variable_count);
    must(command->arguments && command->environment ? 0 : -1, "hold the command");
}

static void load_filter(const struct sock_fprog *program)
{
    must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program), "load a system call filter");
}

/* The supervisor changes the root with these. */
static void report_ready(void)
{
    cleanup_message struct message ready = {.type = MESSAGE_READY, .fd_count = READY_COUNT};
    ready.fds[READY_PROCESS] = (int)must(syscall(SYS_pidfd_open, getpid(), 0), "open a pidfd");
    ready.fds[READY_MOUNTS] = (int)must(open("/proc/self/ns/mnt", O_RDONLY), "open the namespace");
    ready.fds[READY_ROOT] = (int)must(open("/", O_PATH), "open the root");
    must(message_send(CHANNEL, &ready), "report");
}

/* Never raises a limit. With `hard_too`, the command cannot raise it again either. */
static void lower_limit(int resource, uint64_t value, int hard_too)
{
    struct rlimit limit;
    if (value == 0)
        return;
    must(getrlimit(resource, &limit), "read a limit");
    if (value < limit.rlim_cur)
        limit.rlim_cur = value;
    if (hard_too && value < limit.rlim_max)
        limit.rlim_max = value;
    must(setrlimit(resource, &limit), "set a limit");
}

static _Noreturn void exec_command(const struct command *command)
{
    /* Only now: a directory that is entered before it is masked stays usable under the mask. */
    must(chdir(command->directory), "enter the working directory");
    must(setpgid(0, 0), "make a process group");
    lower_limit(RLIMIT_DATA, command->setup->data_bytes, 1);
    lower_limit(RLIMIT_NPROC, command->setup->processes, 1);
    lower_limit(RLIMIT_NOFILE, command->setup->open_files, 0);
    must(setrlimit(RLIMIT_CORE, &command->setup->core_limit), "set a limit");
    must(sigprocmask(SIG_SETMASK, &command->setup->blocked, NULL), "unblock signals");
    for (int fd = SETUP_STDIN; fd <= SETUP_STDERR; fd++)
        must(dup2(command->descriptors.fds[fd], fd), "pass on the standard streams");
    execve(command->program, command->arguments, command->environment);
    int cause = errno;
    send_status(MESSAGE_EXEC_FAILED, cause);
    _exit(cause == ENOENT ? 127 : 126);
}

/* Init and the command's process take turns through a socket. Either exits if the other has. */
static void send_byte(int socket, bool byte)
{
    if (send(socket, &byte, 1, MSG_NOSIGNAL) != 1)
        _exit(INIT_FAILED);
}

static bool receive_byte(int socket)
{
    bool byte = false;
    if (TEMP_FAILURE_RETRY(read(socket, &byte, 1)) != 1)
        _exit(INIT_FAILED);
    return byte;
}

static int make_socket_pair(int *other)
{
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "make a socket");
    *other = ends[1];
    return ends[0];
}

static _Noreturn void run_child(const struct command *command, int parent)
{
    bool is_traced = receive_byte(parent);
    load_filter(is_traced ? &command->audit_filter : &command->filter);
    send_byte(parent, true);
    receive_byte(parent);
    exec_command(command);
}

/* Returns the command's process, which is confined and waits for a byte on *socket. */
static pid_t confine(const struct command *command, struct tracer *tracer, int *socket)
{
    cleanup_message struct message confined = {.type = MESSAGE_CONFINED};
    int other = -1;
    *socket = make_socket_pair(&other);
    pid_t child = (pid_t)must(fork(), "start the command");
    close(child == 0 ? *socket : other);
    if (child == 0)
        run_child(command, other);
    /* The command has the same user, and must not reach the channel through /proc/1. */
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "become undumpable");
    tracer->level = command->setup->trace_level;
    if (tracer->level != TRACE_NOTHING && tracer_attach(child) < 0) {
        confined.value = errno;
        tracer->level = TRACE_NOTHING;
    }
    send_byte(*socket, tracer->level != TRACE_NOTHING);
    tracer->stops = make_socket_pair(&confined.fds[CONFINED_STOPS]);
    tracer->queries = make_socket_pair(&confined.fds[CONFINED_QUERIES]);
    confined.fd_count = CONFINED_COUNT;
    load_filter(&init_filter);
    receive_byte(*socket);
    must(message_send(CHANNEL, &confined), "report");
    return child;
}

/* Only for pid 1 is kill(-1) limited to the sandbox. Elsewhere it hits all the user's processes. */
static void signal_pid_namespace(int number)
{
    if (getpid() != 1)
        _exit(INIT_FAILED);
    kill(-1, number);
}

/* The supervisor must not wait for the tracer now: a killed thread may be waiting for it. */
static _Noreturn void finish(const struct tracer *tracer, int status)
{
    close(tracer->queries);
    signal_pid_namespace(SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    send_status(MESSAGE_EXITED, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
    _exit(0);
}

/* waitpid() prefers its first children, so all stops are collected before any is handled. */
struct stops {
    struct {
        pid_t thread;
        int status;
    } batch[WAIT_BATCH];
    size_t count;
    size_t next;
};

static void collect_stops(struct stops *stops, const struct tracer *tracer, pid_t child)
{
    stops->count = stops->next = 0;
    while (stops->count < WAIT_BATCH) {
        int status = 0;
        pid_t thread = waitpid(-1, &status, WNOHANG | __WALL);
        if (thread <= 0)
            return;
        if (thread == child && !WIFSTOPPED(status))
            finish(tracer, status);
        stops->batch[stops->count].thread = thread;
        stops->batch[stops->count++].status = status;
    }
}

static void handle_next_stop(struct stops *stops, struct tracer *tracer)
{
    size_t next = stops->next++;
    if (tracer_handle_stop(tracer, stops->batch[next].thread, stops->batch[next].status) < 0)
        _exit(INIT_FAILED);
}

static void forward_signal(pid_t child)
{
    struct message message;
    if (message_receive(CHANNEL, &message) < 0)
        _exit(INIT_FAILED);
    if (message.type == MESSAGE_SIGNAL_ALL)
        signal_pid_namespace(message.value);
    /* A command that has left its group still gets what was meant for the group. */
    else if (message.type == MESSAGE_SIGNAL_GROUP && getpgid(child) == child)
        kill(-child, message.value);
    else
        kill(child, message.value);
}

/* Signals are forwarded and queries answered also while a call waits for the supervisor. */
static _Noreturn void serve(struct tracer *tracer, pid_t child, int signals)
{
    static struct stops stops;
    struct signalfd_siginfo ignored;
    for (;;) {
        while (!tracer->waiting && stops.next < stops.count)
            handle_next_stop(&stops, tracer);
        bool has_more = !tracer->waiting && stops.count == WAIT_BATCH;
        struct pollfd events[] = {{CHANNEL, POLLIN},
                                  {tracer->queries, POLLIN},
                                  {tracer->stops, POLLIN},
                                  {tracer->waiting ? -1 : signals, POLLIN}};
        must(TEMP_FAILURE_RETRY(poll(events, COUNT(events), has_more ? 0 : -1)), "wait");
        if (events[0].revents)
            forward_signal(child);
        if ((events[1].revents && tracer_answer_query(tracer) < 0) ||
            (events[2].revents && tracer_resume(tracer) < 0))
            _exit(INIT_FAILED);
        if (events[3].revents)
            must(read(signals, &ignored, sizeof ignored), "read a signal");
        if (events[3].revents || has_more)
            collect_stops(&stops, tracer, child);
    }
}

/* Nothing that bubblewrap or the caller left open may reach the command. */
static void close_other_fds(int channel)
{
    if (channel != CHANNEL)
        must(dup2(channel, CHANNEL), "keep the channel");
    must(fcntl(CHANNEL, F_SETFD, FD_CLOEXEC), "keep the channel");
    must(syscall(SYS_close_range, CHANNEL + 1, ~0U, 0), "close descriptors");
}

int main(int count, char **arguments)
{
    struct command command;
    sigset_t children;
    if (count != 2 || getpid() != 1) {
        dprintf(STDERR_FILENO, "warden-init is a part of Warden; use `warden run`\n");
        return INIT_FAILED;
    }
    close_other_fds((int)strtol(arguments[1], NULL, 10));
    must(prctl(PR_SET_NAME, "warden-init", 0, 0, 0), "set the process name");
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    must(sigprocmask(SIG_SETMASK, &children, NULL), "block a signal");
    int signals = (int)must(signalfd(-1, &children, SFD_CLOEXEC), "watch for signals");

    struct tracer tracer = {.proc = (int)must(open("/proc", O_PATH | O_CLOEXEC), "open /proc")};
    int socket = -1;

    report_ready();
    receive_command(&command);
    expect(MESSAGE_CONFINE);
    pid_t child = confine(&command, &tracer, &socket);
    /* Only the command holds the streams now, so the other side sees it close them. */
    message_close(&command.descriptors);
    expect(MESSAGE_START);
    send_byte(socket, true);
    close(socket);
    serve(&tracer, child, signals);
}
