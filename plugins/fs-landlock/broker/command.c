#include "plugins/fs-landlock/broker/command.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "linux/tracer/tracer.h"
#include "plugins/fs-landlock/broker/call_table.h"
#include "plugins/fs-landlock/broker/landlock.h"

/* Compiled from linux/seccomp/sandbox_filter.c. */
extern const struct sock_fprog sandbox_filter;

static struct message receive(int socket, enum message_type type)
{
    struct message message;
    if (message_receive(socket, &message) < 0 || message.type != (int32_t)type)
        broker_fail(NULL);
    return message;
}

struct message expect(enum message_type type)
{
    return receive(BROKER_CHANNEL, type);
}

void rules_replace(struct broker *broker, const struct message *message)
{
    struct path_rules rules = {0};
    must(path_rules_read(&rules, message->fd_count == 1 ? message->fds[0] : -1), "read the rules");
    must(path_rules_copy(&rules, &broker->rules, RULE_LEARNED, RULE_LEARNED), "hold the rules");
    path_rules_free(&broker->rules);
    broker->rules = rules;
    broker->has_devices = false;
    for (size_t i = 0; i < rules.all.count; i++)
        broker->has_devices |= ((const struct path_rule *)rules.all.items[i])->kind == TREE_DEVICE;
}

static void note_streams(const struct command *command, struct broker *broker)
{
    for (size_t i = 0; i < COUNT(broker->streams); i++) {
        struct stat status;
        int fd = command->descriptors.fds[i];
        must(fstat(fd, &status), "examine a stream");
        broker->streams[i].device = status.st_dev;
        broker->streams[i].inode = status.st_ino;
        broker->streams[i].mode = (int)must(fcntl(fd, F_GETFL), "examine a stream") & O_ACCMODE;
    }
}

void command_receive(struct command *command, struct broker *broker)
{
    struct stat status;
    command->descriptors = expect(MESSAGE_SETUP);
    errno = EPROTO;
    if (command->descriptors.value != PROTOCOL_VERSION ||
        command->descriptors.fd_count != SETUP_COUNT)
        broker_fail("work with this version of fs-landlock");
    int file = command->descriptors.fds[SETUP_FILE];
    must(fstat(file, &status), "read the command");
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    must(bytes == MAP_FAILED ? -1 : 0, "read the command");
    broker->setup = bytes;
    char *cursor = (char *)bytes + sizeof *broker->setup;
    command->directory = take_string(&cursor);
    command->program = take_string(&cursor);
    broker->run_directory = take_string(&cursor);
    command->arguments = take_strings(&cursor, broker->setup->argument_count);
    command->environment = take_strings(&cursor, broker->setup->variable_count);
    must(command->arguments && command->environment ? 0 : -1, "hold the command");
    cleanup_message struct message rules = expect(MESSAGE_RULES);
    rules_replace(broker, &rules);
    note_streams(command, broker);
}

static void limit_data(uint64_t bytes)
{
    struct rlimit limit;
    if (bytes == 0)
        return;
    must(getrlimit(RLIMIT_DATA, &limit), "read a limit");
    limit.rlim_cur = bytes < limit.rlim_cur ? bytes : limit.rlim_cur;
    limit.rlim_max = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    must(setrlimit(RLIMIT_DATA, &limit), "set a limit");
}

/* The second filter forbids a further listener, so the first has to come before it. */
static void confine_self(const struct broker *broker, int parent)
{
    cleanup_message struct message confined = {.type = MESSAGE_CONFINED};
    landlock_confine_command(broker);
    confined.fds[confined.fd_count++] =
        (int)must(call_table_load_filter(broker->setup), "listen to system calls");
    must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &sandbox_filter),
         "load a system call filter");
    must(message_send(parent, &confined), "report");
}

static _Noreturn void run_child(const struct command *command, const struct broker *broker,
                                int parent)
{
    must(chdir(command->directory), "enter the working directory");
    must(setpgid(0, 0), "make a process group");
    limit_data(broker->setup->data_bytes);
    must(setrlimit(RLIMIT_CORE, &broker->setup->core_limit), "set a limit");
    confine_self(broker, parent);
    receive(parent, MESSAGE_START);
    must(sigprocmask(SIG_SETMASK, &broker->setup->blocked, NULL), "unblock signals");
    for (int fd = SETUP_STDIN; fd <= SETUP_STDERR; fd++)
        must(dup2(command->descriptors.fds[fd], fd), "pass on the standard streams");
    execve(command->program, command->arguments, command->environment);
    int cause = errno;
    must(message_send(BROKER_CHANNEL, &(struct message){MESSAGE_EXEC_FAILED, cause}), NULL);
    _exit(cause == ENOENT ? 127 : 126);
}

void command_confine(struct command *command, struct broker *broker)
{
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "make a socket");
    command->process = (pid_t)must(fork(), "start the command");
    close(ends[command->process == 0 ? 0 : 1]);
    if (command->process == 0)
        run_child(command, broker, ends[1]);
    command->socket = ends[0];
    must(tracer_attach(command->process), "trace the command, which fs-landlock needs");
    struct message confined = receive(command->socket, MESSAGE_CONFINED);
    broker->listener = (int)must(confined.fd_count == 1 ? confined.fds[0] : -1, NULL);
    /* Only the command holds the streams now, so the other side sees it close them. */
    message_close(&command->descriptors);
}

void command_start(struct command *command)
{
    must(message_send(command->socket, &(struct message){MESSAGE_START}), "start the command");
    close_fd(&command->socket);
}
