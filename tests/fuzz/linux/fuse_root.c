/*
 * Takes the steps of the FUSE root's thread in any order. A socket stands for /dev/fuse, and
 * carries requests as the kernel composes them. Each line of the input is one step:
 *
 *   sOPCODE NODE OFFSET SIZE NAME   a request of the sandbox; with "w" for "s", of Warden itself
 *   d, h                            the file audit's answer: a denial, or harmless
 *   t                               the time to hold requests is over
 *   +                               Warden adds a name to the tmpfs, or removes it again
 */
#include "linux/fuse_root/fuse_root.c" /* NOLINT(bugprone-suspicious-include): its static steps */

#include "tests/fuzz/message_input.h"
#include "tests/fuzz/temporary_root.h"

#define CONTENTS "0123456789"
#define ADDED "new"

enum {
    MAX_REQUESTS = 64,
    KERNEL_NAME_MAX = 1024,
    KERNEL_PAGE = 4096,
    SANDBOX_THREAD = INT_MAX, /* no such process, and so not of this session */
};

static const struct root_entry entries[] = {
    {S_IFDIR, "etc"},
    {S_IFREG, "etc/f", CONTENTS},
    {S_IFREG, "f", CONTENTS},
    {S_IFLNK, "l", "etc"},
    {S_IFDIR, "watched"},
    {S_IFDIR, MIRROR_UNLISTED},
    {S_IFDIR, MIRROR_UNLISTED "/d"},
    {S_IFREG, MIRROR_UNLISTED "/f", CONTENTS},
};

static struct sent_request {
    struct fuse_in_header header;
    union {
        struct fuse_read_in range;
        char name[KERNEL_NAME_MAX + 1];
    };
} requests[MAX_REQUESTS];
static bool is_waiting[MAX_REQUESTS];
static size_t request_count;
static bool audit_has_report;
static int device[2], audit[2];

long __real_syscall(long number, ...);
long __wrap_syscall(long number, int fd, void *bytes, size_t size);

/* The others would mount. */
long __wrap_syscall(long number, int fd, void *bytes, size_t size)
{
    if (number != SYS_getdents64)
        abort();
    return __real_syscall(number, fd, bytes, size);
}

static void set_up(void)
{
    temporary_root_add(entries, COUNT(entries));
    if (fchmodat(temporary_root(), "watched", FUSE_WATCHED_MODE, 0) < 0 ||
        fchmodat(temporary_root(), MIRROR_UNLISTED "/f", 0, 0) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, device) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, audit) < 0)
        abort();
}

/* The inode that a lookup should find; 0 with errno. */
static ino_t inode_of(const struct mirror_node *directory, const char *name)
{
    struct stat status;
    cleanup_fd int fd = temporary_root_open(directory->path, O_PATH, 0);
    return fd < 0 || fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ? 0 : status.st_ino;
}

static void check_listing(const struct sent_request *request, const char *bytes, size_t length)
{
    struct fuse_dirent entry;
    if (length > request->range.size)
        abort();
    for (size_t at = 0; at < length; at += FUSE_DIRENT_SIZE(&entry)) {
        memcpy(&entry, bytes + at, FUSE_NAME_OFFSET);
        const char *name = bytes + at + FUSE_NAME_OFFSET;
        if (!entry.namelen || at + FUSE_DIRENT_SIZE(&entry) > length ||
            memmem(name, entry.namelen, MIRROR_UNLISTED, strlen(MIRROR_UNLISTED)))
            abort();
    }
}

static void check_contents(const struct fuse_read_in *range, const char *bytes, size_t length)
{
    size_t start = range->offset < strlen(CONTENTS) ? range->offset : strlen(CONTENTS);
    size_t left = strlen(CONTENTS) - start;
    if (length != (left < range->size ? left : range->size) ||
        memcmp(bytes, &CONTENTS[start], length) != 0)
        abort();
}

static void check_reply(const struct fuse_root *root, const struct sent_request *request, int error,
                        const union mirror_reply *reply, size_t length)
{
    const struct mirror_node *node = mirror_node(&root->mirror, request->header.nodeid);
    uint32_t opcode = request->header.opcode;
    /* The kernel refuses any other error. */
    if (error > 0 || error <= -512 || (error && length) || (!error && !node && opcode != FUSE_INIT))
        abort();
    if (node && opcode == FUSE_LOOKUP &&
        inode_of(node, request->name) != (error ? 0 : reply->entry.attr.ino))
        abort();
    if (!error && opcode == FUSE_READDIR)
        check_listing(request, reply->bytes, length);
    if (!error && opcode == FUSE_READ)
        check_contents(&request->range, reply->bytes, length);
}

/* No request is answered twice. */
static void take_replies(const struct fuse_root *root)
{
    static union mirror_reply reply;
    struct fuse_out_header header;
    struct iovec parts[] = {{&header, sizeof header}, {&reply, sizeof reply}};
    for (ssize_t length; (length = readv(device[1], parts, COUNT(parts))) >= 0;) {
        if (length != header.len || header.unique >= request_count || !is_waiting[header.unique])
            abort();
        is_waiting[header.unique] = false;
        check_reply(root, &requests[header.unique], header.error, &reply,
                    header.len - sizeof header);
    }
}

/* The file audit has one report at a time, and one whenever a request is held. */
static void take_reports(const struct fuse_root *root)
{
    struct fuse_access access;
    for (ssize_t length; (length = read(audit[1], &access, sizeof access)) >= 0;) {
        size_t size = (size_t)length - offsetof(struct fuse_access, path);
        if (audit_has_report || strnlen(access.path, size) != size - 1 ||
            (*access.path && *access.path != '/') ||
            (access.thread && access.thread != SANDBOX_THREAD))
            abort();
        audit_has_report = true;
    }
    if (root->has_failed || audit_has_report != (root->held.count > 0))
        abort();
}

/* False if the kernel would send no such request. */
static bool compose(const struct fuse_root *root, struct sent_request *request, char *text)
{
    struct fuse_in_header *header = &request->header;
    header->opcode = (uint32_t)strtoul(text, &text, 10);
    header->nodeid = strtoull(text, &text, 10);
    header->len = sizeof *header + sizeof request->range;
    request->range.offset = strtoull(text, &text, 10);
    request->range.size = (uint32_t)strtoul(text, &text, 10);
    const struct mirror_node *node = mirror_node(&root->mirror, header->nodeid);
    if (header->opcode == FUSE_READDIR)
        return request->range.size >= KERNEL_PAGE;
    if (header->opcode != FUSE_LOOKUP)
        return true;
    text += *text == ' ';
    if (!*text || strlen(text) > KERNEL_NAME_MAX || strchr(text, '/') || text_equal(text, ".") ||
        text_equal(text, "..") || (node && !S_ISDIR(node->mode)))
        return false;
    header->len = (uint32_t)(stpcpy(request->name, text) + 1 - (char *)request);
    return true;
}

static bool is_missing_name(const struct fuse_root *root, const struct sent_request *request)
{
    const struct mirror_node *node = mirror_node(&root->mirror, request->header.nodeid);
    return node && request->header.opcode == FUSE_LOOKUP &&
           !text_equal(request->name, "ld.so.preload") && !inode_of(node, request->name) &&
           errno == ENOENT;
}

/* The sandbox learns of a missing name only after the file audit. Warden itself never waits. */
static void send_request(struct fuse_root *root, pid_t thread, char *text)
{
    size_t index = request_count;
    struct sent_request *request = &requests[index];
    *request = (struct sent_request){{.unique = index, .pid = (uint32_t)thread}};
    if (!compose(root, request, text))
        return;
    is_waiting[request_count++] =
        request->header.opcode != FUSE_FORGET && request->header.opcode != FUSE_BATCH_FORGET;
    if (write(device[1], request, request->header.len) < 0 || receive_request(root) < 0)
        abort();
    take_replies(root);
    if (thread == SANDBOX_THREAD ? !is_waiting[index] && is_missing_name(root, request)
                                 : is_waiting[index])
        abort();
}

static void answer_report(struct fuse_root *root, bool was_denial)
{
    audit_has_report = false;
    if (write(audit[1], &was_denial, 1) != 1 || release_first_held(root) < 0)
        abort();
}

static void add_or_remove_name(struct fuse_root *root)
{
    if (unlinkat(temporary_root(), ADDED, AT_REMOVEDIR) < 0)
        temporary_root_add(&(struct root_entry){S_IFDIR, ADDED}, 1);
    answer_added_names(root);
}

static void take_step(struct fuse_root *root, uint8_t kind, char *text)
{
    if ((kind == 's' || kind == 'w') && text && request_count < MAX_REQUESTS)
        send_request(root, kind == 's' ? SANDBOX_THREAD : getpid(), text);
    else if ((kind == 'd' || kind == 'h') && audit_has_report)
        answer_report(root, kind == 'd');
    else if (kind == 't')
        answer_all_held(root);
    else if (kind == '+')
        add_or_remove_name(root);
    else
        return;
    take_replies(root);
    take_reports(root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct fuse_root root;
    struct message_input input = {data, size};
    cleanup_buffer struct buffer rest = {0};
    struct stat status;
    if (!root.device)
        set_up();
    root.mirror = (struct tmpfs_mirror){temporary_root(), .lock = PTHREAD_MUTEX_INITIALIZER};
    root.device = device[0];
    root.server_socket = audit[0];
    root.session = getsid(0);
    request_count = 0;
    if (!mirror_lookup(&root.mirror, NULL, NULL, &status))
        abort();
    while (input.size > 0) {
        uint8_t kind = message_input_line(&input, &rest);
        take_step(&root, kind, rest.data);
    }
    while (audit_has_report)
        take_step(&root, 'd', NULL);
    if (memchr(is_waiting, true, request_count))
        abort();
    (void)unlinkat(temporary_root(), ADDED, AT_REMOVEDIR);
    list_free(&root.held);
    hashmap_free(&root.mirror.nodes);
    return 0;
}
