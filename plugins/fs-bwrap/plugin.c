/* The life cycle of fs-bwrap: path plan, launch, masking, file audit and limits. */
#include "lib/plugin/plugin_support.h"
#include "linux/file_audit/diagnose.h"
#include "linux/file_audit/file_audit.h"
#include "linux/limits/limits.h"
#include "linux/masking/inotify_limits.h"
#include "linux/masking/masking.h"
#include "linux/path_plan/path_plan.h"
#include "plugins/fs-bwrap/launch/diagnose.h"
#include "plugins/fs-bwrap/launch/launch.h"
#include "plugins/fs-bwrap/launch/nested_sandbox.h"
#include "plugins/fs-bwrap/live_grants.h"
#include "plugins/fs-bwrap/mounts/private_mount.h"
#include "plugins/fs-bwrap/rule_updates.h"

struct instance {
    const struct warden_host *host;
    struct path_plan plan;
    struct bwrap_launch launch;
    struct async_task mounts_task;
    struct masking *masking;
    struct live_grants live_grants;
    struct file_audit *file_audit;
    struct limits *limits;
    struct warden_namespaces namespaces;
    struct error error;
};

static int report(struct instance *self)
{
    return self->host->error(self->host, NULL, self->error.message);
}

static int open_instance(const struct warden_host *host, void **state)
{
    struct instance *self = calloc(1, sizeof *self);
    if (!self)
        return host->error(host, NULL, "out of memory");
    self->host = self->plan.host = host;
    /* For limits, `plan` has to see whether Warden is alone in its cgroup. */
    if (launch_open(&self->launch, host, &self->error) == 0 && !limits_are_set(host))
        launch_spawn_bwrap(&self->launch);
    *state = self;
    return WARDEN_OK;
}

static void detach(void *state)
{
    struct instance *self = state;
    (void)async_task_wait(&self->mounts_task, NULL);
    launch_kill(&self->launch);
    file_audit_free(self->file_audit);
    /* A cgroup must be empty to be removed. Otherwise init exits while the last record is made. */
    if (limits_are_set(self->host))
        launch_reap(&self->launch);
    limits_free(self->limits);
    masking_free(self->masking);
    live_grants_close(&self->live_grants);
}

static void close_instance(void *state)
{
    struct instance *self = state;
    launch_reap(&self->launch);
    launch_close(&self->launch);
    plan_free(&self->plan);
    free(self);
}

static void take_all(const struct warden_host *host, const char *type)
{
    for (size_t i = 0; host->take(host, type, i);)
        i++;
}

/* A policy can be checked on a machine that could not run it. */
static int plan_tools(struct instance *self)
{
    if (!self->launch.bwrap)
        return self->host->run->flags & WARDEN_RUN_DRY ? WARDEN_OK : report(self);
    return plugin_add_path(self->host, &self->plan.items, self->launch.bwrap, WARDEN_PATH_PROTECT,
                           "bubblewrap, which builds the sandbox");
}

static int plan(void *state)
{
    struct instance *self = state;
    const struct warden_host *host = self->host;
    plugin_claim_all(host, "filesystem.default");
    plugin_claim_all(host, "filesystem.secrets");
    plugin_claim_all(host, "process.default");
    plugin_claim_all(host, NESTED_SANDBOX_KEY);
    /* The network is always private, whether or not a plugin then opens a way out. */
    plugin_claim_all(host, "network.default");
    take_all(host, WARDEN_ITEM_PRIVATE_NETWORK);
    host->take(host, WARDEN_ITEM_STDIO, 0);
    int result = plan_tools(self);
    if (result < 0 || (result = plan_make(&self->plan)) < 0)
        return result;
    take_all(host, WARDEN_ITEM_VARIABLE);
    take_all(host, WARDEN_ITEM_SUBSTITUTION);
    self->launch.program = self->plan.program;
    if (!(self->masking = masking_plan(host, &self->plan.mount_table)) ||
        !(self->file_audit =
              file_audit_plan(host, &self->plan.mount_table,
                              (struct mask_lookup){self->masking,
                                                   masking_judge,
                                                   masking_current,
                                                   {masking_before_write, masking_after_write}})) ||
        !(self->limits = limits_plan(host, true)))
        return WARDEN_ERROR;
    return WARDEN_OK;
}

static int prepare(void *state)
{
    struct instance *self = state;
    /* First, so that nothing is created where bubblewrap cannot even be started. */
    if (launch_require_bwrap(&self->launch, &self->error) < 0)
        return report(self);
    return plan_prepare(&self->plan);
}

static int make_mounts(void *state, struct error *error)
{
    struct instance *self = state;
    return launch_build_root(&self->launch, &self->plan, limits_settings(self->limits).tmpfs_bytes,
                             file_audit_wants_fuse(self->file_audit), error);
}

/* It runs beside the other plugins' `attach` and the search for secrets. The plan is only read. */
static void start_making_mounts(struct instance *self)
{
    if (self->mounts_task.run)
        return;
    self->mounts_task = (struct async_task){make_mounts, self};
    async_task_start(&self->mounts_task);
}

static int spawn(void *state)
{
    struct instance *self = state;
    /* Such a file has no contents until its plugin has attached. */
    if (!self->host->take(self->host, WARDEN_ITEM_LATE_FILE, 0))
        start_making_mounts(self);
    self->namespaces = (struct warden_namespaces){
        .item = {sizeof self->namespaces, WARDEN_ITEM_OFFER, WARDEN_ITEM_NAMESPACES},
        .user = self->launch.network.user_ns,
        .network = self->launch.network.network_ns,
    };
    return self->host->add(self->host, &self->namespaces.item);
}

/* The other plugins have attached, so no variable is to come. */
static int attach(void *state)
{
    struct instance *self = state;
    struct bwrap_launch *launch = &self->launch;
    struct limits_settings settings = limits_settings(self->limits);
    cleanup_list struct list environment = {0};
    start_making_mounts(self);
    if (plugin_take_environment(self->host, &environment) < 0 || masking_search(self->masking) < 0)
        return WARDEN_ERROR;
    if (async_task_wait(&self->mounts_task, &self->error) < 0)
        return report(self);
    struct home_folders home = {self->plan.home, self->plan.home_store, private_mount,
                                &launch->sandbox};
    struct trace_settings trace = file_audit_configure(self->file_audit, launch->fuse_root, home);
    if (launch_send_command(launch, &environment, settings, trace, &self->error) < 0)
        return report(self);
    return WARDEN_OK;
}

static void stop(void *launch)
{
    launch_kill(launch);
}

static int release(void *state)
{
    struct instance *self = state;
    const struct sandbox *sandbox = &self->launch.sandbox;
    struct tracer_sockets tracer;
    if (launch_pivot_root(&self->launch, &self->error) < 0)
        return report(self);
    if (limits_apply(self->limits, sandbox, stop, &self->launch) < 0)
        return WARDEN_ERROR;
    if (launch_confine(&self->launch, &self->error) < 0)
        return report(self);
    if (live_grants_open(&self->live_grants, &self->plan, self->masking, sandbox) < 0 ||
        masking_apply(self->masking, sandbox) < 0 || live_grants_start(&self->live_grants) < 0)
        return WARDEN_ERROR;
    if (launch_await_filters(&self->launch, &tracer, &self->error) < 0)
        return report(self);
    if ((tracer.ptrace_error && masking_without_hooks(self->masking) < 0) ||
        file_audit_start(self->file_audit, tracer) < 0)
        return WARDEN_ERROR;
    if (launch_start_command(&self->launch, self->limits, &self->error) < 0)
        return report(self);
    mount_table_close_sources(&self->plan.mount_table);
    return WARDEN_OK;
}

static int send_signal(void *state, uint32_t signal)
{
    struct instance *self = state;
    return launch_signal(&self->launch, signal, &self->error) < 0 ? report(self) : WARDEN_OK;
}

static int describe(struct instance *self)
{
    if (plan_describe(&self->plan) < 0 || masking_search(self->masking) < 0 ||
        masking_describe(self->masking) < 0 || nested_sandbox_describe(self->host) < 0)
        return WARDEN_ERROR;
    return limits_describe(self->limits);
}

static int answer(void *state, const struct warden_question *question)
{
    struct instance *self = state;
    if (question->topic == WARDEN_ASK_MACHINE)
        return diagnose_machine(self->host) < 0 || inotify_diagnose(self->host) < 0
                   ? WARDEN_ERROR
                   : file_audit_diagnose(self->host);
    if (question->topic == WARDEN_ASK_GRANTS)
        return describe(self);
    if (question->topic == WARDEN_ASK_ACCESS && strcmp(question->type, "file") == 0)
        return masking_search(self->masking) < 0 ? WARDEN_ERROR
                                                 : file_audit_explain(self->file_audit, question);
    return WARDEN_OK;
}

static int check_update(void *state, struct warden_update *update)
{
    return rule_updates_check(&((struct instance *)state)->live_grants, update);
}

static int apply_update(void *state, const struct warden_update *update)
{
    return rule_updates_apply(&((struct instance *)state)->live_grants, update);
}

const struct warden_plugin *warden_plugin_v1(void)
{
    static const struct warden_plugin plugin = {
        PLUGIN_HEAD("fs-bwrap", WARDEN_KIND_FILESYSTEM),
        .summary = "builds the sandbox with bubblewrap, from the granted files alone",
        .open = open_instance,
        .close = close_instance,
        .plan = plan,
        .prepare = prepare,
        .spawn = spawn,
        .attach = attach,
        .release = release,
        .signal = send_signal,
        .detach = detach,
        .answer = answer,
        .check_update = check_update,
        .apply_update = apply_update,
    };
    return &plugin;
}
