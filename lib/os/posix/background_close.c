#include "lib/os/posix/background_close.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/base/cleanup.h"

#define PROC_PID_INIT_INO 0xEFFFFFFCU

/* The child shares Warden's memory, so nothing is copied, and it frees that memory too: 0.7 ms. */
static struct {
    _Alignas(16) char stack[16384];
    bool is_started;
    int fd;
    int pipe[2]; /* Warden's end stays open until it exits */
} child;

/* The child may outlive Warden, and a container's pid 1 often reaps no orphans. */
static bool in_initial_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == PROC_PID_INIT_INO;
}

/* It shares the thread-local storage as well, so it makes plain system calls alone. */
__attribute__((no_sanitize_address)) static int hold_until_eof(void *unused)
{
    char byte = 0;
    (void)unused;
    return syscall(SYS_dup3, child.fd, 0, 0) < 0 || syscall(SYS_dup3, child.pipe[0], 1, 0) < 0 ||
           syscall(SYS_close_range, 2, ~0U, 0) < 0 || syscall(SYS_read, 1, &byte, 1) < 0;
}

void close_in_background(int *fd)
{
    sigset_t all;
    sigset_t before;
    if (*fd >= 0 && !child.is_started && in_initial_pid_namespace() &&
        pipe2(child.pipe, O_CLOEXEC) == 0) {
        child.is_started = true;
        child.fd = *fd;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        /* Without the child, the close only takes longer. */
        (void)clone(hold_until_eof, child.stack + sizeof child.stack, CLONE_VM | SIGCHLD, NULL);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        close(child.pipe[0]);
    }
    close_fd(fd);
}
