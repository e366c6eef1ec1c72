#include "plugins/fs-bwrap/launch/network.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "plugins/fs-bwrap/launch/child.h"
#include "plugins/fs-bwrap/launch/diagnose.h"

struct order {
    bool maps_user;
    char user_map[32];
    char group_map[32];
    struct network *network; /* NULL in a probe */
};

static int write_setting(const char *path, const char *text)
{
    cleanup_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 || write(fd, text, strlen(text)) < 0 ? -1 : 0;
}

static int furnish(struct errand *errand)
{
    const struct order *order = errand->subject;
    errand->step = "map the user into a user namespace";
    if (order->maps_user && (write_setting("/proc/self/setgroups", "deny") < 0 ||
                             write_setting("/proc/self/uid_map", order->user_map) < 0 ||
                             write_setting("/proc/self/gid_map", order->group_map) < 0))
        return -1;
    errand->step = "bring up the sandbox's loopback interface";
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    cleanup_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
        return -1;
    if (!order->network) {
        errand->step = "mount /proc in a user namespace";
        return mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
    }
    errand->step = "open the new namespaces";
    if ((order->network->user_ns = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC)) < 0)
        return -1;
    return order->network->network_ns = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
}

static int make(struct network *network, int flags, struct error *error)
{
    /* A hardened supervisor may not write its maps, and a probe must not blame the machine. */
    struct order order = {network || prctl(PR_GET_DUMPABLE, 0, 0, 0, 0) == 1, .network = network};
    struct errand errand = {furnish, &order, "create a user namespace"};
    (void)snprintf(order.user_map, sizeof order.user_map, "%u %u 1", geteuid(), geteuid());
    (void)snprintf(order.group_map, sizeof order.group_map, "%u %u 1", getegid(), getegid());
    return child_run(&errand, CLONE_NEWUSER | CLONE_NEWNET | flags, error);
}

static void *make_in_background(void *argument)
{
    struct network *network = argument;
    network->result = make(network, 0, &network->error);
    return NULL;
}

void network_begin(struct network *network)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    network->is_pending = pthread_create(&network->maker, NULL, make_in_background, network) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!network->is_pending)
        make_in_background(network);
}

static void join(struct network *network)
{
    if (network->is_pending)
        pthread_join(network->maker, NULL);
    network->is_pending = false;
}

int network_finish(struct network *network, struct error *error)
{
    join(network);
    if (network->result == 0)
        return 0;
    *error = network->error;
    return diagnose_namespaces(error);
}

void network_close(struct network *network)
{
    join(network);
    close_fd(&network->user_ns);
    close_fd(&network->network_ns);
}

int network_probe(struct error *error)
{
    return make(NULL, CLONE_NEWNS | CLONE_NEWPID, error) < 0 ? diagnose_namespaces(error) : 0;
}
