/*
 * Whatever warden-broker reports, the supervisor logs well-formed events or refuses the report. The
 * input is a byte of flags, the first members of a broker_report, the head of a syscall_report, the
 * reason and the path with their NULs, and the call's text. A temporary folder stands for "/".
 */
#include "plugins/fs-landlock/broker_reports.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/os/path.h"

enum {
    IS_TRACE = 1,
    KEEPS_LENGTH = 2, /* else the text gets its true length */
};

static char directory[] = "/tmp/warden-reports-XXXXXX";
static int root = -1;
static int sockets[2];
static struct mount_table mount_table;
static struct path_rules rules;

/* A directory ends with a slash, and a link has a target. */
static const char *const entries[][2] = {
    {"h/"},          {"h/.ssh/"},       {"h/.ssh/k"}, {"h/f"},    {"p/"},
    {"r/"},          {"r/f"},           {"w/"},       {"w/f"},    {"w/.env"},
    {"w/.git/"},     {"w/.git/HEAD"},   {"l", "w/"},  {"o", "o"}, {"proc/"},
    {"w/l", "../h"}, {"w/r", "../r/f"},
};

static const char *below_root(const char *path)
{
    if (*path != '/' || strstr(path, "/../") || text_ends(path, "/.."))
        abort();
    path += strspn(path, "/");
    return *path ? path : ".";
}

int __real_fstatat64(int from, const char *path, struct stat *status, int flags);
int __real_faccessat(int from, const char *path, int mode, int flags);
ssize_t __real_readlinkat(int from, const char *path, char *target, size_t size);
int __wrap_fstatat64(int from, const char *path, struct stat *status, int flags);
int __wrap_faccessat(int from, const char *path, int mode, int flags);
ssize_t __wrap_readlinkat(int from, const char *path, char *target, size_t size);
ssize_t __wrap_readlink(const char *path, char *target, size_t size);
int __wrap_lstat64(const char *path, struct stat *status);
int __wrap_open64(const char *path, int flags);

int __wrap_fstatat64(int from, const char *path, struct stat *status, int flags)
{
    return *path == '/' ? __real_fstatat64(root, below_root(path), status, flags)
                        : __real_fstatat64(from, path, status, flags);
}

int __wrap_faccessat(int from, const char *path, int mode, int flags)
{
    (void)from;
    return __real_faccessat(root, below_root(path), mode, flags);
}

ssize_t __wrap_readlinkat(int from, const char *path, char *target, size_t size)
{
    return *path == '/' ? __real_readlinkat(root, below_root(path), target, size)
                        : __real_readlinkat(from, path, target, size);
}

ssize_t __wrap_readlink(const char *path, char *target, size_t size)
{
    return __real_readlinkat(root, below_root(path), target, size);
}

int __wrap_lstat64(const char *path, struct stat *status)
{
    return __real_fstatat64(root, below_root(path), status, AT_SYMLINK_NOFOLLOW);
}

int __wrap_open64(const char *path, int flags)
{
    return openat(root, below_root(path), flags);
}

static void remove_files(void)
{
    for (size_t i = COUNT(entries); i-- > 0;)
        unlinkat(root, entries[i][0], text_ends(entries[i][0], "/") ? AT_REMOVEDIR : 0);
    rmdir(directory);
}

static void make_files(void)
{
    if (!mkdtemp(directory) || (root = openat(AT_FDCWD, directory, O_PATH)) < 0 ||
        atexit(remove_files) != 0)
        abort();
    for (size_t i = 0; i < COUNT(entries); i++) {
        const char *name = entries[i][0];
        if ((entries[i][1]          ? symlinkat(entries[i][1], root, name)
             : text_ends(name, "/") ? mkdirat(root, name, 0700)
                                    : mknodat(root, name, S_IFREG | 0700, 0)) < 0)
            abort();
    }
}

static void add_tree(enum path_rule_kind kind, const char *path, const char *source)
{
    static const struct warden_rule grant = {.key = "filesystem", .text = "a", .origin = "--flag"};
    bool is_private = kind == TREE_PRIVATE;
    struct mount_entry mount = {.kind = is_private ? MOUNT_PRIVATE : MOUNT_GRANT,
                                .path = (char *)path,
                                .source = (char *)source,
                                .fd = -1,
                                .writable = kind != TREE_READ,
                                .is_directory = true,
                                .rule = is_private ? NULL : &grant,
                                .reason = (char *)"a folder"};
    if (mount_table_add(&mount_table, &mount) < 0 ||
        path_rules_add(&rules, (struct path_rule){kind, 0, source}) < 0)
        abort();
}

static void set_up(void)
{
    make_files();
    add_tree(TREE_READ, "/r", "/r");
    add_tree(TREE_WRITE, "/w", "/w");
    add_tree(TREE_PRIVATE, "/h/.cache", "/p");
    if (mount_table_finish(&mount_table) < 0 || path_rules_add_built_in(&rules) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) < 0)
        abort();
}

static int emit(const struct warden_host *host, const struct warden_event *event)
{
    bool is_file = text_equal(event->type, "file");
    if (!event->action || !*event->reason ||
        (is_file && (*event->resource != '/' || strlen(event->resource) >= PATH_MAX)) ||
        (is_file && event->grant_key && *event->grant_value != '/') ||
        ((event->flags & WARDEN_EVENT_ALLOWED) && !(host->run->flags & WARDEN_RUN_TRACE)))
        abort();
    return WARDEN_OK;
}

static void notice(const struct warden_host *host, const struct warden_rule *rule,
                   const char *message)
{
    (void)host, (void)rule;
    if (*message != '/')
        abort();
}

struct input {
    const uint8_t *data;
    size_t size;
};

static size_t take(struct input *input, void *target, size_t limit)
{
    size_t length = input->size < limit ? input->size : limit;
    memcpy(target, input->data, length);
    input->data += length;
    input->size -= length;
    return length;
}

/* One that fills its place has no NUL. */
static void take_text(struct input *input, char *target, size_t limit)
{
    size_t size = strnlen((const char *)input->data, input->size) + 1;
    take(input, target, size < limit ? size : limit);
}

static void send_report(struct input *input, uint8_t flags)
{
    struct broker_report report = {0};
    take(input, &report, offsetof(struct broker_report, reason));
    size_t head = take(input, &report.call, REPORT_HEAD);
    take_text(input, report.reason, sizeof report.reason);
    take_text(input, report.path, sizeof report.path);
    size_t length = take(input, report.call.text, sizeof report.call.text);
    if (!(flags & KEEPS_LENGTH))
        report.call.length = (uint16_t)length;
    if (send(sockets[1], &report, BROKER_REPORT_HEAD + head + length, 0) < 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    uint8_t flags = 0;
    take(&input, &flags, 1);
    const struct warden_run run = {.flags = flags & IS_TRACE ? WARDEN_RUN_TRACE : 0, .home = "/h"};
    const struct warden_host host = {.run = &run, .emit = emit, .notice = notice};
    struct broker_reports reports = {0};
    struct error error;
    if (root < 0)
        set_up();
    broker_reports_init(&reports, &host, &mount_table, &rules);
    send_report(&input, flags);
    bool is_taken = broker_reports_take(&reports, sockets[0], &error) == 1;
    if (is_taken != (recv(sockets[1], &(char){0}, 1, MSG_DONTWAIT) == 1) ||
        (!is_taken && !strstr(error.message, "malformed")))
        abort();
    return 0;
}
