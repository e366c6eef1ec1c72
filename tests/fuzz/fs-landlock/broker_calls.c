/*
 * Whatever calls the sandbox makes, warden-broker answers each once, and keeps to the rules. The
 * files in broker_calls/ stand in for the caller, its files and its sockets, and check each use.
 *
 * A line ">NAME" or ">NUMBER" starts a call. Each further line is an argument: "#" and a number, or
 * any other byte and what the argument points to, where 0xff stands for a line end. The target
 * itself does the work of `write`, `close` and an `openat` with O_PATH, which the kernel would do.
 * A line "!" before the first call asks for a trace.
 */
#include <fcntl.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include "lib/base/text.h"
#include "plugins/fs-landlock/broker/call_table.h"
#include "plugins/fs-landlock/broker/datagrams.h"
#include "plugins/fs-landlock/broker/git_files.h"
#include "plugins/fs-landlock/broker/notify.h"
#include "plugins/fs-landlock/broker/own_masked_files.h"
#include "plugins/fs-landlock/broker/report.h"
#include "tests/fuzz/fs-landlock/broker_calls/caller.h"
#include "tests/fuzz/fs-landlock/broker_calls/files.h"
#include "tests/fuzz/message_input.h"
#include "tests/fuzz/temporary_root.h"

enum {
    MAX_CALLS = 24,
    MAX_ERRNO = 4095,
    FIRST_DESCRIPTOR = 32,
};

void __wrap_broker_fail(const char *what);

/* No call may end the broker. */
void __wrap_broker_fail(const char *what)
{
    perror(what);
    abort();
}

/* The broker opens two descriptors once, and keeps them. */
static void set_up(void)
{
    struct broker broker = {&(struct broker_setup){0}};
    datagrams_watch(&broker);
    own_masked_add(&broker, temporary_root(), true);
    hashmap_free(&broker.own_masked_files);
}

/*
 * The broker never closes all that it holds. So the free numbers below FIRST_DESCRIPTOR are taken
 * for the time of an input, and each from there on is that input's. Returns a bit for each.
 */
static uint32_t take_low_descriptors(void)
{
    uint32_t taken = 0;
    int fd = 0;
    while ((fd = dup(temporary_root())) >= 0 && fd < FIRST_DESCRIPTOR)
        taken |= 1U << fd;
    if (fd < 0)
        abort();
    return taken;
}

static void close_descriptors(uint32_t taken)
{
    for (int fd = 0; fd < FIRST_DESCRIPTOR; fd++)
        if (taken & 1U << fd)
            close(fd);
    closefrom(FIRST_DESCRIPTOR);
}

static struct raw_syscall read_call(struct message_input *input)
{
    cleanup_buffer struct buffer rest = {0};
    struct raw_syscall raw = {syscall_abis[0].arch};
    message_input_line(input, &rest);
    if ((raw.number = seccomp_syscall_resolve_name(buffer_string(&rest))) < 0)
        raw.number = (int)strtol(buffer_string(&rest), NULL, 10);
    for (size_t i = 1; input->size > 0 && *input->data != '>'; i++) {
        uint8_t kind = message_input_line(input, &rest);
        if (i < COUNT(raw.arguments))
            raw.arguments[i] =
                kind == '#' ? strtoull(buffer_string(&rest), NULL, 0) : caller_store(&rest);
    }
    return raw;
}

static void write_file(const struct call *call, int fd)
{
    char bytes[PATH_MAX];
    size_t size = call->raw.arguments[3];
    struct stat status;
    if (size > sizeof bytes || call_read(call, call->raw.arguments[2], bytes, size) < 0 ||
        fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    /* It may be open only for reading, or with O_DIRECT. */
    if (write(fd, bytes, size) < 0 && errno != EBADF && errno != EINVAL)
        abort();
}

static void act_as_kernel(const struct call *call)
{
    char path[PATH_MAX];
    int number = call->raw.number, fd = caller_fd(call_int(call, 1));
    if (number == SYS_write && fd >= 0)
        write_file(call, fd);
    else if (number == SYS_close && fd >= 0)
        close_fd(&caller.fds[call_int(call, 1)]);
    else if (number == SYS_openat && call_read_text(call, call->raw.arguments[2], path) == 0)
        caller_give(temporary_root_open(path, O_PATH | (call_int(call, 3) & O_NOFOLLOW), 0));
}

/* The kernel would read an address again, and would signal any process. */
static void check_continued(const struct call *call)
{
    int number = call->raw.number;
    if (number == SYS_connect || number == SYS_bind || number == SYS_socket ||
        (number == SYS_openat && !(call_int(call, 3) & O_PATH)) ||
        (number == SYS_kill && call_int(call, 1) != CALLER_ID))
        abort();
}

/* As the broker's main loop does. */
static void handle_call(struct broker *broker, struct raw_syscall raw)
{
    struct call call = {broker, call_table_find(raw.number), 0, {caller.proc, CALLER_ID}, raw};
    caller.answers = 0;
    if (broker->setup->reports_everything)
        report_call(&call);
    broker->missing_length = 0;
    long result = call.entry ? call.entry->handle(&call) : CALL_CONTINUES;
    if (result == -ENOENT && broker->missing_length)
        report_missing(&call);
    call_answer(&call, result);
    if (caller.answers != 1 || (result < -MAX_ERRNO && result > CALL_CONTINUES))
        abort();
    if (result == CALL_CONTINUES) {
        check_continued(&call);
        act_as_kernel(&call);
    }
    git_files_commit(broker);
    files_check_state();
}

static void start_caller(void)
{
    memset(&caller, 0, sizeof caller);
    memset(caller.fds, -1, sizeof caller.fds);
    if ((caller.proc = temporary_root_open("proc", O_PATH, 0)) < 0 ||
        (caller.directory = temporary_root_open("w", O_PATH, 0)) < 0)
        abort();
}

static void free_broker(struct broker *broker)
{
    while (broker->sockets.count > 0)
        socket_copy_drop(broker, broker->sockets.items[0]);
    list_free(&broker->sockets);
    list_free(&broker->git_writes);
    hashmap_free(&broker->own_files);
    hashmap_free(&broker->own_masked_files);
    path_rules_free(&broker->rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct message_input input = {data, size};
    const struct broker_setup setup = {.has_proxy = true,
                                       .opens_pages = true,
                                       .reports_denials = true,
                                       .reports_everything = size > 0 && *data == '!'};
    if (!caller.proc)
        set_up();
    files_reset();
    uint32_t taken = take_low_descriptors();
    start_caller();
    struct broker broker = {&setup, .run_directory = "/run", .proc = caller.proc, .listener = -1};
    files_add_rules(&broker.rules);
    for (int i = 0; i < MAX_CALLS && input.size > 0; i++)
        handle_call(&broker, read_call(&input));
    free_broker(&broker);
    close_descriptors(taken);
    return 0;
}
