/* The sandbox's processes: bubblewrap, init below it, and the command below that. */
#ifndef FS_BWRAP_LAUNCH_LAUNCH_H
#define FS_BWRAP_LAUNCH_LAUNCH_H

#include <sys/resource.h>

#include "lib/base/buffer.h"
#include "lib/os/posix/async_task.h"
#include "linux/file_audit/file_audit.h"
#include "linux/limits/limits.h"
#include "linux/path_plan/path_plan.h"
#include "plugins/fs-bwrap/launch/bwrap.h"
#include "plugins/fs-bwrap/launch/network_namespace.h"

struct bwrap_launch {
    const struct warden_host *host;
    char *bwrap; /* its path; NULL in a dry run that did not find it */
    const char *program;
    uint64_t open_files;      /* the caller's limit, which the command gets back */
    struct rlimit core_limit; /* likewise */
    struct async_task spawn;  /* its error is reported in `prepare`, after those in the policy */
    int init_program;
    pid_t bwrap_pid; /* 0 once it has been reaped */
    int bwrap_pidfd;
    int init_pidfd;
    int channel;
    int errors; /* the stderr of bubblewrap and init */
    struct network_namespace network;
    pid_t mount_child;           /* to be reaped, if above 0 */
    struct fuse_root *fuse_root; /* NULL if none is wanted or possible */
    struct sandbox sandbox;
    struct limits *limits;
    struct warden_watch *channel_watch;
    struct warden_watch *bwrap_watch;
    bool running;      /* from MESSAGE_START until the exit has been reported */
    bool command_gone; /* init has reaped every other process, and is exiting */
    bool killed;
};

/* In the order of their use. After a failure, only the last three may be called. */

/* Finds bubblewrap. A dry run can do without it. */
int launch_open(struct bwrap_launch *launch, const struct warden_host *host, struct error *error);
/* Starts bubblewrap early and on another thread, unless the run is dry. */
void launch_spawn_bwrap(struct bwrap_launch *launch);
/* Starts it if need be. On success, `network` and `channel` are ready. */
int launch_require_bwrap(struct bwrap_launch *launch, struct error *error) MUST_CHECK;
/* Makes and checks the mounts, while bubblewrap is still starting. */
int launch_build_root(struct bwrap_launch *launch, const struct path_plan *plan,
                      uint64_t tmpfs_bytes, bool wants_fuse, struct error *error) MUST_CHECK;
/* Sends init the command, with its environment, streams, limits and filters. */
int launch_send_command(struct bwrap_launch *launch, const struct list *environment,
                        struct limits_settings limits, struct trace_settings trace,
                        struct error *error) MUST_CHECK;
/* Waits for init, makes those mounts its root, and fills `sandbox`. */
int launch_pivot_root(struct bwrap_launch *launch, struct error *error) MUST_CHECK;
/* Has init fork the command's process, which inherits its cgroup, and load the filters. */
int launch_confine(struct bwrap_launch *launch, struct error *error) MUST_CHECK;
/* Waits for that. */
int launch_await_filters(struct bwrap_launch *launch, struct tracer_sockets *tracer,
                         struct error *error) MUST_CHECK;
/* Lets the command start. Its end goes to host->exited(), and any other end to host->fail(). */
int launch_start_command(struct bwrap_launch *launch, struct limits *limits,
                         struct error *error) MUST_CHECK;
int launch_signal(struct bwrap_launch *launch, uint32_t signal, struct error *error) MUST_CHECK;
/* Returns when the command and all that it started are gone. */
void launch_kill(struct bwrap_launch *launch);
/* Returns when init and bubblewrap are gone too. */
void launch_reap(struct bwrap_launch *launch);
void launch_close(struct bwrap_launch *launch);

/* Makes an error of what bubblewrap or init wrote to stderr before it exited. */
int launch_explain_exit(struct bwrap_launch *launch, struct error *error);

#endif
