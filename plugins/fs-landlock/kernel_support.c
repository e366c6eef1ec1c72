#include "plugins/fs-landlock/kernel_support.h"

#include <sys/ptrace.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/posix/landlock_abi.h"
#include "lib/plugin/plugin_support.h"

int kernel_support_check(struct error *error)
{
    int abi = landlock_abi();
    if (abi >= LANDLOCK_ABI_NEEDED)
        return abi;
    if (abi > 0)
        return error_set(error,
                         "it takes Landlock ABI %d (Linux " LANDLOCK_KERNEL_NEEDED
                         "), and this kernel has ABI %d",
                         LANDLOCK_ABI_NEEDED, abi);
    if (errno == EOPNOTSUPP)
        return error_set(error, "Landlock is switched off; add `landlock` to the kernel's `lsm=`");
    return error_errno(error, "it takes Linux " LANDLOCK_KERNEL_NEEDED
                              " with Landlock, which is missing or refused here");
}

/* A request for no process fails with ESRCH, unless a filter refuses the call. */
static int check_ptrace(struct error *error)
{
    cleanup_buffer struct buffer scope = {0};
    if (file_read("/proc/sys/kernel/yama/ptrace_scope", 16, &scope, error) == 0 &&
        *buffer_string(&scope) >= '2')
        return error_set(error, "Yama forbids it; run `sudo sysctl -w kernel.yama.ptrace_scope=1`");
    if (ptrace(PTRACE_CONT, 0, 0, 0) < 0 && errno != ESRCH)
        return error_errno(error, "a filter around Warden refuses it");
    return 0;
}

int kernel_support_describe(const struct warden_host *host)
{
    struct error error;
    char found[32] = "not usable";
    int abi = kernel_support_check(&error);
    if (abi > 0)
        (void)snprintf(found, sizeof found, "ABI %d", abi);
    if (plugin_describe_feature(host, "Landlock", found, abi > 0 ? NULL : error.message) < 0)
        return WARDEN_ERROR;
    bool traces = check_ptrace(&error) == 0;
    return plugin_describe_feature(host, "ptrace", traces ? "allowed" : "refused",
                                   traces ? NULL : error.message);
}
