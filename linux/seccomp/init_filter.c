/* The system calls that warden-init needs once it has forked. All others fail with EPERM. */
#include "lib/seccomp/filter_rules.h"

#include <fcntl.h>

/* clang-format off */
static const int allowed[] = {
    /* Its sockets. */
    SCMP_SYS(close), SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(read), SCMP_SYS(recvmsg),
    SCMP_SYS(send), SCMP_SYS(sendmsg), SCMP_SYS(sendto), SCMP_SYS(write),
    /* The processes of the sandbox. */
    SCMP_SYS(getpgid), SCMP_SYS(getpid), SCMP_SYS(kill), SCMP_SYS(pidfd_open),
    SCMP_SYS(pread64), SCMP_SYS(process_vm_readv), SCMP_SYS(ptrace), SCMP_SYS(wait4),
    /* Its files. Unlike those of openat, the flags of openat2 cannot be limited. */
    SCMP_SYS(fstatat64), SCMP_SYS(fstatfs), SCMP_SYS(fstatfs64), SCMP_SYS(newfstatat),
    SCMP_SYS(openat2), SCMP_SYS(readlinkat), SCMP_SYS(statx),
    SCMP_SYS(clock_nanosleep), SCMP_SYS(exit_group), SCMP_SYS(restart_syscall),
};
/* clang-format on */

const uint32_t default_action = SCMP_ACT_ERRNO(EPERM);

void add_rules(scmp_filter_ctx filter)
{
    for (size_t i = 0; i < COUNT(allowed); i++)
        add_rule(SCMP_ACT_ALLOW, allowed[i], 0);
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
             SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY));
}
