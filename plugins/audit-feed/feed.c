#include "plugins/audit-feed/feed.h"

#include <fcntl.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"

enum {
    MAX_NAME = 64,
    MAX_PATH = sizeof((struct sockaddr_un){0}.sun_path),
    HANDSHAKE_MILLISECONDS = 1000,
    LINGER_MILLISECONDS = 50,
};

struct subscriber {
    struct stat identity; /* of its socket: a name can be used again */
    int endpoint;
    bool present;
};

int feed_open(struct feed *feed, const char *directory, struct error *error)
{
    struct stat status;
    if (file_make_directories(directory, error) < 0)
        return -1;
    feed->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (feed->directory < 0 || fstat(feed->directory, &status) < 0)
        return error_errno(error, "cannot open %s", directory);
    if (status.st_uid != geteuid() || (status.st_mode & 077))
        return error_set(error, "%s must be yours alone (chmod 700 fixes that)", directory);
    return 0;
}

/* By way of the descriptor, a path fits a socket address however deep the directory lies. */
static void path_of(const struct feed *feed, const char *name, char path[MAX_PATH])
{
    (void)snprintf(path, MAX_PATH, "/proc/self/fd/%d/%.*s", feed->directory, MAX_NAME, name);
}

static int open_socket(struct feed *feed)
{
    static const struct {
        int name;
        int value;
    } options[] = {
        {NN_SNDBUF, 4 * 1024 * 1024},
        /* A socket that a dead subscriber left is tried less and less often. */
        {NN_RECONNECT_IVL, 20},
        {NN_RECONNECT_IVL_MAX, 60000},
    };

    feed->socket = nn_socket(AF_SP, NN_PUB);
    int result = feed->socket;
    for (size_t i = 0; result >= 0 && i < COUNT(options); i++)
        result = nn_setsockopt(feed->socket, NN_SOL_SOCKET, options[i].name, &options[i].value,
                               sizeof options[i].value);
    return result;
}

static struct subscriber *find_subscriber(const struct feed *feed, const struct stat *identity)
{
    for (size_t i = 0; i < feed->subscribers.count; i++) {
        struct subscriber *known = feed->subscribers.items[i];
        if (known->identity.st_ino == identity->st_ino &&
            memcmp(&known->identity.st_mtim, &identity->st_mtim, sizeof identity->st_mtim) == 0)
            return known;
    }
    return NULL;
}

/* 1 if this is a new subscriber. */
static int connect_subscriber(struct feed *feed, const char *name, struct error *error)
{
    struct stat identity;
    if (!text_ends(name, ".ipc") || strlen(name) > MAX_NAME ||
        fstatat(feed->directory, name, &identity, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISSOCK(identity.st_mode))
        return 0;
    struct subscriber *subscriber = find_subscriber(feed, &identity);
    if (subscriber) {
        subscriber->present = true;
        return 0;
    }
    char path[MAX_PATH];
    path_of(feed, name, path);
    cleanup_free char *address = text_format("ipc://%s", path);
    if (!address || !(subscriber = list_new(&feed->subscribers, sizeof *subscriber)))
        return error_memory(error);
    *subscriber = (struct subscriber){.identity = identity, .present = true};
    if ((feed->socket < 0 && open_socket(feed) < 0) ||
        (subscriber->endpoint = nn_connect(feed->socket, address)) < 0)
        return error_set(error, "cannot publish to %s: %s", name, nn_strerror(nn_errno()));
    return 1;
}

static void forget_absent(struct feed *feed)
{
    for (size_t i = feed->subscribers.count; i-- > 0;) {
        struct subscriber *subscriber = feed->subscribers.items[i];
        if (subscriber->present) {
            subscriber->present = false;
            continue;
        }
        nn_shutdown(feed->socket, subscriber->endpoint);
        free(list_remove(&feed->subscribers, i));
    }
}

static uint64_t count_connected(const struct feed *feed)
{
    return nn_get_statistic(feed->socket, NN_STAT_CURRENT_CONNECTIONS);
}

/* What is published before a handshake is lost, and nanomsg has no event for the end of one. */
static void await_handshakes(const struct feed *feed)
{
    for (int waited = 0; waited < HANDSHAKE_MILLISECONDS; waited++) {
        uint64_t refused = nn_get_statistic(feed->socket, NN_STAT_CURRENT_EP_ERRORS);
        if (count_connected(feed) + refused >= feed->subscribers.count)
            return;
        os_sleep(1);
    }
}

int feed_refresh(struct feed *feed, struct error *error)
{
    char directory[MAX_PATH];
    cleanup_list struct list names = {0};
    path_of(feed, ".", directory);
    if (os_list_directory(directory, &names) < 0)
        return error_errno(error, "cannot list the feed's subscribers");
    bool any_new = false;
    for (size_t i = 0; i < names.count; i++) {
        int is_new = connect_subscriber(feed, names.items[i], error);
        if (is_new < 0)
            return -1;
        any_new |= is_new > 0;
    }
    forget_absent(feed);
    if (any_new)
        await_handshakes(feed);
    return 0;
}

int feed_publish(const struct feed *feed, const char *message, size_t length, struct error *error)
{
    if (feed->socket >= 0 && nn_send(feed->socket, message, length, 0) < 0)
        return error_set(error, "cannot publish a record: %s", nn_strerror(nn_errno()));
    return 0;
}

void feed_close(struct feed *feed)
{
    if (feed->socket >= 0) {
        /* A subscriber that uses nanomsg throws away what it has not read when its peer closes. */
        if (count_connected(feed) > 0)
            os_sleep(LINGER_MILLISECONDS);
        nn_close(feed->socket);
    }
    list_free(&feed->subscribers);
    close_fd(&feed->directory);
}
