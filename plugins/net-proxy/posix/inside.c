#include "plugins/net-proxy/posix/inside.h"

#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define STACK_SIZE 32768

struct errand {
    const struct warden_namespaces *namespaces;
    struct inside_socket *sockets;
    size_t count;
    int error;
};

static int join(const struct warden_namespaces *namespaces)
{
    if (!namespaces)
        return unshare(CLONE_NEWUSER | CLONE_NEWNET);
    if (setns((int)namespaces->user, CLONE_NEWUSER) < 0)
        return -1;
    return setns((int)namespaces->network, CLONE_NEWNET);
}

/* Shares the caller's memory and descriptors while the caller waits: system calls only. */
static int run_errand(void *context)
{
    struct errand *errand = context;
    if (join(errand->namespaces) < 0) {
        errand->error = errno;
        return 0;
    }
    for (size_t i = 0; i < errand->count; i++) {
        struct inside_socket *wanted = &errand->sockets[i];
        *wanted->fd =
            socket(wanted->family, wanted->type | SOCK_NONBLOCK | SOCK_CLOEXEC, wanted->protocol);
        wanted->error = *wanted->fd < 0 ? errno : 0;
    }
    errand->error = 0;
    return 0;
}

int inside_open(const struct warden_namespaces *namespaces, struct inside_socket *sockets,
                size_t count, struct error *error)
{
    struct errand errand = {namespaces, sockets, count, .error = ECANCELED};
    cleanup_free char *stack = malloc(STACK_SIZE);
    if (!stack)
        return error_memory(error);
    /* A handler must not run in the child. Its end sends no signal, so nobody else reaps it. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child =
        clone(run_errand, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_FILES, &errand);
    if (child < 0)
        errand.error = errno;
    else
        (void)waitpid(child, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = errand.error;
    return errno ? error_errno(error, "cannot enter the sandbox's network") : 0;
}
