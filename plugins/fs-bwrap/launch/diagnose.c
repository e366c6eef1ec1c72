#include "plugins/fs-bwrap/launch/diagnose.h"

#include <sys/syscall.h>
#include <sys/utsname.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/posix/landlock_abi.h"
#include "lib/os/posix/wsl.h"
#include "lib/plugin/landlock_choice.h"
#include "lib/plugin/plugin_support.h"
#include "plugins/fs-bwrap/launch/bwrap.h"
#include "plugins/fs-bwrap/launch/network_namespace.h"

#define CONTAINER_FIX                                                                             \
    "this is a container, and it does not allow a sandbox inside it; run Warden on the host, or " \
    "start the container with `--security-opt seccomp=unconfined --security-opt "                 \
    "apparmor=unconfined --security-opt systempaths=unconfined` (Podman: `--security-opt "        \
    "unmask=ALL`)"

/* The first row whose file starts with `contents` is taken for the cause. */
static const struct cause {
    const char *file;
    const char *contents;
    const char *fix; /* %s stands for this program */
} causes[] = {
    {"/proc/sys/user/max_user_namespaces", "0\n",
     "user namespaces are switched off; switch them on with `sudo sysctl -w "
     "user.max_user_namespaces=15000`, and keep that setting in /etc/sysctl.d"},
    {"/proc/sys/user/max_net_namespaces", "0\n",
     "network namespaces are switched off; switch them on with `sudo sysctl -w "
     "user.max_net_namespaces=15000`, and keep that setting in /etc/sysctl.d"},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
     "user namespaces are switched off for users; switch them on with `sudo sysctl -w "
     "kernel.unprivileged_userns_clone=1`, and keep that setting in /etc/sysctl.d"},
    {"/.dockerenv", "", CONTAINER_FIX},
    {"/run/.containerenv", "", CONTAINER_FIX},
    {"/run/systemd/container", "", CONTAINER_FIX},
    {"/run/secrets/kubernetes.io/serviceaccount/namespace", "", CONTAINER_FIX},
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
     "AppArmor allows user namespaces only to programs with a profile; save the line `abi "
     "<abi/4.0>, profile warden \"%s\" flags=(unconfined) { userns, }` as /etc/apparmor.d/warden, "
     "and run `sudo apparmor_parser -r /etc/apparmor.d/warden`"},
};

static const char *find_fix(void)
{
    for (size_t i = 0; i < COUNT(causes); i++) {
        struct error ignored;
        cleanup_buffer struct buffer contents = {0};
        if (file_read(causes[i].file, 65536, &contents, &ignored) == 0 &&
            text_after(buffer_string(&contents), causes[i].contents))
            return causes[i].fix;
    }
    return "Warden needs user namespaces, which a chroot, another sandbox, a security module or "
           "the limits in /proc/sys/user can forbid";
}

void diagnose_offer_landlock(struct error *error)
{
    cleanup_free char *directory = os_config_directory();
    size_t length = strlen(error->message);
    if (directory && landlock_abi() >= LANDLOCK_ABI_NEEDED)
        (void)snprintf(error->message + length, sizeof error->message - length,
                       "; or use the plugin fs-landlock, which needs no namespaces: put the line "
                       "`" LANDLOCK_CHOICE "` in %s/defaults.yaml",
                       directory);
}

int diagnose_add_fix(struct error *error)
{
    if (error->code == ENOMEM || error->code == EAGAIN || error->code == EMFILE)
        return -1;
    cleanup_free char *program = os_executable();
    cleanup_free char *fix = text_format(find_fix(), program ? program : "/usr/bin/warden");
    size_t length = strlen(error->message);
    if (fix)
        (void)snprintf(error->message + length, sizeof error->message - length, ": %s", fix);
    diagnose_offer_landlock(error);
    return -1;
}

int diagnose_user_namespaces(struct error *error)
{
    return namespaces_probe(error) < 0 ? diagnose_add_fix(error) : 0;
}

int diagnose_kernel(struct error *error)
{
    /* The newest call that is needed. Asking for it, and not for a version, respects backports. */
    if (syscall(SYS_mount_setattr, -1, NULL, 0, NULL, 0) < 0 && errno == ENOSYS)
        return error_set(error,
                         "Warden needs Linux 5.12 or later: this kernel, or the container "
                         "around Warden, does not have mount_setattr%s",
                         os_is_wsl() ? "; use WSL 2, and run `wsl --update` in Windows" : "");
    return 0;
}

static int report_bwrap(const struct warden_host *host)
{
    struct error error;
    cleanup_free char *path = bwrap_find(&error);
    if (!path)
        diagnose_offer_landlock(&error);
    bool usable = path && bwrap_check_trusted(path, &error) == 0;
    return plugin_describe_feature(host, "bubblewrap", path ? path : "not found",
                                   usable ? NULL : error.message);
}

int diagnose_machine(const struct warden_host *host)
{
    struct error error;
    struct utsname system = {0};
    (void)uname(&system);
    bool recent = diagnose_kernel(&error) == 0;
    if (plugin_describe_feature(host, "kernel", system.release, recent ? NULL : error.message) <
            0 ||
        report_bwrap(host) < 0)
        return WARDEN_ERROR;
    bool allowed = diagnose_user_namespaces(&error) == 0;
    return plugin_describe_feature(host, "user namespaces", allowed ? "available" : "not available",
                                   allowed ? NULL : error.message);
}
