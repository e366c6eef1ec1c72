#include "linux/fuse_root/fuse_root.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/mount.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/base/text.h"
#include "lib/os/os.h"

enum {
    ENTRY_SECONDS = 1,
    /* A watched mount point reports a burst of 256 harmless lookups, and then 200 a second. */
    WATCH_COST_US = 5000,
    WATCH_BURST_US = 256 * WATCH_COST_US,
    /* If the file audit is stuck for this long, requests are answered first and logged later. */
    HOLD_US = 2000000,
    RECHECK_MS = 10,
    HELD_MAXIMUM = 4096,
};

union request {
    struct fuse_in_header header;
    char bytes[FUSE_MIN_READ_BUFFER];
};

struct held_request {
    struct mirror_node *watched; /* the mount point that it passes, if that is why it is held */
    bool answered;
    struct fuse_in_header header;
    char body[]; /* follows the header without a gap */
};

struct fuse_root {
    struct tmpfs_mirror mirror; /* its descriptor, and the next two, are in the thread's table */
    int device;
    int server_socket;
    int socket;
    int tmpfs; /* in the supervisor's table, once mounted */
    dev_t device_number;
    pid_t session;
    pthread_t thread;
    sem_t mounted;
    sem_t unshared;
    bool is_serving;
    atomic_bool has_failed; /* the thread then ends, which aborts the connection */
    struct list held;       /* the first is with the file audit */
    int64_t deadline;
    union request request;
    union mirror_reply reply;
};

static bool is_watched(const struct mirror_node *node)
{
    return node->mode == (S_IFDIR | FUSE_WATCHED_MODE);
}

static bool is_mask(const struct mirror_node *node)
{
    return text_after(node->path, "./" MIRROR_UNLISTED "/");
}

static bool is_busy(const struct mirror_node *node)
{
    return node->busy_until > os_steady_time() + WATCH_BURST_US;
}

/* The kernel looks up an entry that has expired before it crosses into the mount on top. */
static void set_lifetime(struct fuse_root *root, struct fuse_entry_out *entry)
{
    const struct mirror_node *node = mirror_node(&root->mirror, entry->nodeid);
    /* A mask may go at any time, and another take its name. */
    if (is_mask(node))
        return;
    if (!is_watched(node))
        entry->entry_valid = ENTRY_SECONDS;
    else if (is_busy(node))
        entry->entry_valid_nsec = FUSE_WATCH_PAUSE_US * 1000;
}

/* ENOENT: the caller has been killed. After any other failure it would wait for ever. */
static void answer(struct fuse_root *root, const struct fuse_in_header *request)
{
    ssize_t length = mirror_answer(&root->mirror, request, &root->reply);
    if (request->opcode == FUSE_LOOKUP && length > 0)
        set_lifetime(root, &root->reply.entry);
    size_t size = length < 0 ? 0 : (size_t)length;
    struct fuse_out_header header = {(uint32_t)(sizeof header + size),
                                     length < 0 ? (int32_t)length : 0, request->unique};
    struct iovec parts[] = {{&header, sizeof header}, {&root->reply, size}};
    if (writev(root->device, parts, COUNT(parts)) < 0 && errno != ENOENT)
        root->has_failed = true;
}

/* Every program's loader looks for this, and the file audit would take 0.3 ms to ignore it. */
static bool is_preload_list(const struct mirror_node *directory, const char *name)
{
    return text_equal(directory->path, "./etc") && text_equal(name, "ld.so.preload");
}

/* A mask is unreadable, and the kernel asks for a file's attributes again before it refuses. */
static bool may_be_denial(struct fuse_root *root, struct mirror_node **watched)
{
    const struct fuse_in_header *request = &root->request.header;
    const struct mirror_node *node = mirror_node(&root->mirror, request->nodeid);
    struct stat status;
    if (node && request->opcode == FUSE_GETATTR)
        return !(node->mode & (S_ISDIR(node->mode) ? S_IXUSR : S_IRUSR));
    if (node && request->opcode == FUSE_OPENDIR)
        return is_mask(node);
    const char *name = (const char *)(request + 1);
    if (!node || request->opcode != FUSE_LOOKUP || is_preload_list(node, name))
        return false;
    *watched = mirror_lookup(&root->mirror, node, name, &status);
    return *watched ? is_watched(*watched) && !is_busy(*watched) : errno == ENOENT;
}

static int report_first_held(struct fuse_root *root)
{
    const struct held_request *held = root->held.items[0];
    const char *directory = mirror_node(&root->mirror, held->header.nodeid)->path + 1;
    struct fuse_access access = {held->answered ? 0 : (pid_t)held->header.pid};
    if (held->header.opcode == FUSE_LOOKUP && !held->watched &&
        !text_after(directory, "/" MIRROR_UNLISTED) &&
        snprintf(access.path, PATH_MAX, "%s/%s", directory, held->body) >= PATH_MAX)
        access.path[0] = '\0';
    root->deadline = os_steady_time() + HOLD_US;
    size_t size = offsetof(struct fuse_access, path) + strlen(access.path) + 1;
    return send(root->server_socket, &access, size, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* The sandbox has a session of its own. Warden's own threads and children are never held. */
static int receive_request(struct fuse_root *root)
{
    const struct fuse_in_header *request = &root->request.header;
    struct mirror_node *watched = NULL;
    struct held_request *held = NULL;
    if (read(root->device, &root->request, sizeof root->request) < 0)
        return errno == EAGAIN || errno == ENOENT || errno == EINTR ? 0 : -1;
    if (request->opcode == FUSE_FORGET || request->opcode == FUSE_BATCH_FORGET)
        return 0;
    if (getsid((pid_t)request->pid) != root->session && root->held.count < HELD_MAXIMUM &&
        may_be_denial(root, &watched))
        held = list_new(&root->held, offsetof(struct held_request, header) + request->len);
    if (!held) {
        answer(root, request);
        return 0;
    }
    held->watched = watched;
    memcpy((char *)held + offsetof(struct held_request, header), &root->request, request->len);
    return root->held.count == 1 ? report_first_held(root) : 0;
}

static int release_first_held(struct fuse_root *root)
{
    bool was_denial = false;
    if (read(root->server_socket, &was_denial, 1) != 1 || root->held.count == 0)
        return -1;
    cleanup_free struct held_request *held = list_remove(&root->held, 0);
    int64_t now = os_steady_time();
    if (held->watched && !was_denial)
        held->watched->busy_until =
            (held->watched->busy_until > now ? held->watched->busy_until : now) + WATCH_COST_US;
    if (!held->answered)
        answer(root, &held->header);
    return root->held.count > 0 ? report_first_held(root) : 0;
}

/* Not even SIGKILL ends a caller whose request has been read, so none may be held for ever. */
static void answer_all_held(struct fuse_root *root)
{
    for (size_t i = 0; i < root->held.count; i++) {
        struct held_request *held = root->held.items[i];
        if (!held->answered)
            answer(root, &held->header);
        held->answered = true;
    }
    root->deadline = os_steady_time() + HOLD_US;
}

/* Once Warden has added a name, the file audit's own lookup of it would wait for the held one. */
static void answer_added_names(struct fuse_root *root)
{
    struct stat status;
    for (size_t i = 0; i < root->held.count; i++) {
        struct held_request *held = root->held.items[i];
        const struct mirror_node *directory = mirror_node(&root->mirror, held->header.nodeid);
        if (held->answered || held->watched || held->header.opcode != FUSE_LOOKUP ||
            !mirror_lookup(&root->mirror, directory, held->body, &status))
            continue;
        answer(root, &held->header);
        held->answered = true;
    }
}

static void serve(struct fuse_root *root)
{
    struct pollfd events[] = {{root->device, POLLIN}, {root->server_socket, POLLIN}};
    while (!root->has_failed) {
        int timeout = root->held.count > 0 ? RECHECK_MS : -1;
        if (TEMP_FAILURE_RETRY(poll(events, COUNT(events), timeout)) < 0 ||
            (events[1].revents && release_first_held(root) < 0) ||
            (events[0].revents && receive_request(root) < 0))
            return;
        if (root->held.count > 0 && os_steady_time() >= root->deadline)
            answer_all_held(root);
        else if (!events[0].revents && !events[1].revents)
            answer_added_names(root);
    }
}

/*
 * The device is in no descriptor table but this thread's. Otherwise a supervisor that is killed
 * could wait for ever for its own request, while its table keeps the connection from being aborted.
 */
static int unshare_descriptors(const struct fuse_root *root)
{
    const int kept[] = {STDERR_FILENO, root->device, root->mirror.tmpfs, root->server_socket};
    for (unsigned first = 0;;) {
        unsigned next = UINT_MAX;
        for (size_t i = 0; i < COUNT(kept); i++)
            if ((unsigned)kept[i] >= first && (unsigned)kept[i] < next)
                next = (unsigned)kept[i];
        if (next > first && syscall(SYS_close_range, first, next - 1, CLOSE_RANGE_UNSHARE) < 0)
            return -1;
        if (next == UINT_MAX)
            return 0;
        first = next + 1;
    }
}

static void *run_thread(void *context)
{
    struct fuse_root *root = context;
    struct stat status;
    (void)TEMP_FAILURE_RETRY(sem_wait(&root->mounted));
    root->is_serving = root->device >= 0 && mirror_lookup(&root->mirror, NULL, NULL, &status) &&
                       unshare_descriptors(root) == 0;
    sem_post(&root->unshared);
    if (root->is_serving)
        serve(root);
    root->has_failed = true;
    return NULL;
}

struct fuse_root *fuse_root_new(void)
{
    int ends[2];
    sigset_t all;
    sigset_t before;
    if (access("/dev/fuse", R_OK | W_OK) < 0)
        return NULL;
    cleanup_free struct fuse_root *root = calloc(1, sizeof *root);
    if (!root || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    root->device = root->tmpfs = -1;
    root->socket = ends[0];
    root->server_socket = ends[1];
    root->session = getsid(0);
    pthread_mutex_init(&root->mirror.lock, NULL);
    sem_init(&root->mounted, 0, 0);
    sem_init(&root->unshared, 0, 0);
    /* A signal handler would not find its descriptor in the thread's table. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&root->thread, NULL, run_thread, root);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code == 0)
        return steal(&root);
    close(ends[0]);
    close(ends[1]);
    errno = code;
    return NULL;
}

static int set_option(int setup, const char *key, unsigned value)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%u", value);
    return (int)syscall(SYS_fsconfig, setup, FSCONFIG_SET_STRING, key, text, 0);
}

static int create_mount(int device)
{
    cleanup_fd int setup = (int)syscall(SYS_fsopen, "fuse", FSOPEN_CLOEXEC);
    if (setup < 0 || set_option(setup, "fd", (unsigned)device) < 0 ||
        set_option(setup, "user_id", geteuid()) < 0 ||
        set_option(setup, "group_id", getegid()) < 0 ||
        set_option(setup, "max_read", MIRROR_MAX_READ) < 0 ||
        syscall(SYS_fsconfig, setup, FSCONFIG_SET_STRING, "rootmode", "40000", 0) < 0 ||
        syscall(SYS_fsconfig, setup, FSCONFIG_SET_FLAG, "default_permissions", NULL, 0) < 0 ||
        syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}

/* The kernel wants the device to be opened in the user namespace of the mount. */
int fuse_root_mount(struct fuse_root *root, int tmpfs)
{
    struct stat status;
    cleanup_fd int device = open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    cleanup_fd int mount = device < 0 ? -1 : create_mount(device);
    cleanup_fd int copy = mount < 0 ? -1 : fcntl(tmpfs, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return -1;
    root->device = device;
    root->mirror.tmpfs = tmpfs;
    sem_post(&root->mounted);
    (void)TEMP_FAILURE_RETRY(sem_wait(&root->unshared));
    errno = ENOMEM;
    if (!root->is_serving)
        return -1;
    close_fd(&device);
    close(root->server_socket);
    if (fstat(mount, &status) < 0)
        return -1;
    root->device_number = status.st_dev;
    root->tmpfs = steal_fd(&copy);
    return steal_fd(&mount);
}

bool fuse_root_is_mounted(const struct fuse_root *root)
{
    return root && root->tmpfs >= 0;
}

bool fuse_root_has_failed(const struct fuse_root *root)
{
    return fuse_root_is_mounted(root) && root->has_failed;
}

int fuse_root_socket(const struct fuse_root *root)
{
    return fuse_root_is_mounted(root) ? root->socket : -1;
}

bool fuse_root_lacks(struct fuse_root *root, const struct stat *directory, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return fuse_root_is_mounted(root) && directory->st_dev == root->device_number &&
           (!mirror_path(&root->mirror, directory->st_ino, name, path) ||
            fstatat(root->tmpfs, path, &status, AT_SYMLINK_NOFOLLOW) < 0);
}

void fuse_root_free(struct fuse_root *root)
{
    if (!root)
        return;
    /* Either one ends the thread. A child may hold a copy of the descriptor. */
    shutdown(root->socket, SHUT_RDWR);
    close(root->socket);
    sem_post(&root->mounted);
    pthread_join(root->thread, NULL);
    if (!root->is_serving)
        close(root->server_socket);
    close_fd(&root->tmpfs);
    list_free(&root->held);
    hashmap_free(&root->mirror.nodes);
    pthread_mutex_destroy(&root->mirror.lock);
    free(root);
}
