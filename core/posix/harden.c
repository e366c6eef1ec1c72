/* The supervisor reads what the sandbox sends with the user's rights, so it sheds what it can. */
#include "core/platform.h"

#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

/* LeakSanitizer traces its own process at exit. */
#ifdef WARDEN_SANITIZED
static const bool stays_traceable = true;
#else
static const bool stays_traceable = false;
#endif

/* A deny list, because third-party sinks and the system's resolver modules run here too. */
static const int unneeded[] = {
    SCMP_SYS(execve),
    SCMP_SYS(execveat),
    SCMP_SYS(process_vm_writev),
    SCMP_SYS(bpf),
    SCMP_SYS(perf_event_open),
    SCMP_SYS(userfaultfd),
    SCMP_SYS(io_uring_setup),
    SCMP_SYS(add_key),
    SCMP_SYS(keyctl),
    SCMP_SYS(request_key),
    SCMP_SYS(init_module),
    SCMP_SYS(finit_module),
    SCMP_SYS(delete_module),
    SCMP_SYS(kexec_load),
    SCMP_SYS(kexec_file_load),
    SCMP_SYS(reboot),
    SCMP_SYS(swapon),
    SCMP_SYS(swapoff),
    SCMP_SYS(open_by_handle_at),
    SCMP_SYS(iopl),
    SCMP_SYS(ioperm),
};

/* Returns a negative errno, as libseccomp does. */
static int load_filter(scmp_filter_ctx filter)
{
    const uint32_t deny = SCMP_ACT_ERRNO(EPERM);
    int result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    /* Older kernels otherwise turn on a costly speculation mitigation for the whole process. */
    if (result == 0)
        result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    for (size_t i = 0; result == 0 && i < COUNT(unneeded); i++)
        result = seccomp_rule_add(filter, deny, unneeded[i], 0);
    if (result == 0 && !stays_traceable)
        result = seccomp_rule_add(filter, deny, SCMP_SYS(ptrace), 0);
    if (result == 0)
        result = seccomp_rule_add(filter, deny, SCMP_SYS(ioctl), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCSTI));
    return result == 0 ? seccomp_load(filter) : result;
}

int platform_harden(struct error *error)
{
    if (!stays_traceable && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
        return error_errno(error, "cannot make the supervisor undumpable");
    /* libseccomp sets no_new_privs as it loads, and the kernel hands that to every thread. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? load_filter(filter) : -ENOMEM;
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? error_errno(error, "cannot load the supervisor's seccomp filter") : 0;
}
