/* The life cycle of fs-landlock: a sandbox from Landlock and seccomp, with no namespace. */
#include "lib/base/text.h"
#include "lib/os/path.h"
#include "lib/plugin/plugin_support.h"
#include "lib/plugin/socket_broker.h"
#include "linux/file_audit/log_denials.h"
#include "linux/grant_updates/grant_updates.h"
#include "linux/spawner/spawner.h"
#include "plugins/fs-landlock/broker_process.h"
#include "plugins/fs-landlock/kernel_support.h"
#include "plugins/fs-landlock/plan_rules.h"
#include "plugins/fs-landlock/private_home.h"
#include "plugins/fs-landlock/replan_grants.h"
#include "plugins/fs-landlock/run_directory.h"

struct instance {
    const struct warden_host *host;
    struct path_plan plan;
    struct masking *masking; /* only for its search */
    struct path_rules rules;
    struct broker_process broker;
    struct broker_setup setup;
    struct socket_broker sockets;
    char *home;
    char *run_directory;
    int run_lock;
    struct error error;
};

static int report(struct instance *self)
{
    return self->host->error(self->host, NULL, self->error.message);
}

static int publish(const struct socket_broker *sockets, uint16_t port)
{
    struct instance *self = (void *)((char *)sockets - offsetof(struct instance, sockets));
    return broker_publish(&self->broker, port);
}

static int open_instance(const struct warden_host *host, void **state)
{
    struct instance *self = *state = calloc(1, sizeof *self);
    if (!self)
        return host->error(host, NULL, "out of memory");
    self->host = self->plan.host = host;
    self->run_lock = -1;
    if (broker_open(&self->broker, host, &self->error) < 0 ||
        spawner_save_core_limit(&self->setup.core_limit, &self->error) < 0)
        return report(self);
    broker_reports_init(&self->broker.reports, host, &self->plan.mount_table, &self->rules);
    self->sockets = (struct socket_broker){
        {sizeof self->sockets, WARDEN_ITEM_OFFER, ITEM_SOCKET_BROKER},
        WARDEN_VERSION,
        self->broker.own_ends[SOCKET_REQUESTS],
        self->broker.own_ends[SOCKET_DNS],
        self->broker.own_ends[SOCKET_PAGES],
        publish,
    };
    return host->add(host, &self->sockets.item);
}

static void detach(void *state)
{
    struct instance *self = state;
    broker_kill(&self->broker);
    limits_free(steal(&self->broker.limits));
}

static void close_instance(void *state)
{
    struct instance *self = state;
    broker_close(&self->broker);
    run_directory_remove(self->run_directory);
    close_fd(&self->run_lock);
    masking_free(self->masking);
    path_rules_free(&self->rules);
    plan_free(&self->plan);
    free(self->home);
    free(self->run_directory);
    free(self);
}

static bool take_all(const struct warden_host *host, const char *type)
{
    size_t count = 0;
    while (host->take(host, type, count))
        count++;
    return count > 0;
}

/* A policy can be checked on a machine that could not run it. */
static int check_support(struct instance *self)
{
    const struct warden_host *host = self->host;
    const struct warden_rule *nested = host->rule(host, "process.nested_sandbox", 0);
    if (nested)
        return plugin_error(host, nested,
                            "cannot enforce %s without user namespaces; it needs fs-bwrap",
                            nested->key);
    int abi = kernel_support_check(&self->error);
    if (abi < 0 && !(host->run->flags & WARDEN_RUN_DRY))
        return plugin_error(host, NULL, "cannot enforce filesystem.default: %s",
                            self->error.message);
    self->setup.landlock_abi = (uint32_t)abi;
    return WARDEN_OK;
}

static int plan(void *state)
{
    static const char *const keys[] = {"filesystem.default", "filesystem.secrets",
                                       "process.default", "network.default", "audit.files"};
    struct instance *self = state;
    const struct warden_host *host = self->host;
    const struct warden_rule *audit = host->rule(host, "audit.files", 0);
    for (size_t i = 0; i < COUNT(keys); i++)
        plugin_claim_all(host, keys[i]);
    self->setup.has_proxy = take_all(host, WARDEN_ITEM_PRIVATE_NETWORK);
    self->setup.opens_pages = host->element(host, host->rule(host, "network.open", 0), 0);
    self->setup.reports_denials = !audit || !text_equal(audit->value, "off");
    self->setup.reports_lookups = !audit || text_equal(audit->value, "all");
    self->setup.reports_everything = host->run->flags & WARDEN_RUN_TRACE;
    take_all(host, WARDEN_ITEM_STDIO);
    int result = check_support(self);
    if (result < 0 || (result = plan_make(&self->plan)) < 0)
        return result;
    self->broker.program = self->plan.program;
    if (!(self->home = private_home_plan(&self->plan)) ||
        !(self->masking = masking_plan(host, &self->plan.mount_table)) ||
        !(self->broker.limits = limits_plan(host, false)))
        return WARDEN_ERROR;
    take_all(host, WARDEN_ITEM_VARIABLE);
    take_all(host, WARDEN_ITEM_SUBSTITUTION);
    return WARDEN_OK;
}

static int prepare(void *state)
{
    struct instance *self = state;
    if (broker_spawn(&self->broker, &self->error) < 0)
        return report(self);
    if (plan_prepare(&self->plan) < 0)
        return WARDEN_ERROR;
    mount_table_close_sources(&self->plan.mount_table);
    if (private_home_make(&self->plan, self->home, &self->error) < 0 ||
        run_directory_make(&self->run_directory, &self->run_lock, &self->rules, &self->error) < 0)
        return report(self);
    cleanup_free char *temporary = path_join(self->run_directory, "tmp");
    if (!temporary || path_rules_add(&self->rules, (struct path_rule){TREE_HOME, 0, self->home,
                                                                      self->plan.home}) < 0)
        return self->host->error(self->host, NULL, "out of memory");
    return plugin_add_variable(self->host, &self->plan.items, "TMPDIR", temporary,
                               WARDEN_RANK_SANDBOX);
}

static int spawn(void *state)
{
    struct instance *self = state;
    return plan_rules(&self->plan, self->masking, &self->rules);
}

/* The other plugins have attached, so no variable or file is to come. */
static int attach(void *state)
{
    struct instance *self = state;
    cleanup_list struct list environment = {0};
    const char *home = private_home_is_used(&self->plan) ? self->home : NULL;
    self->setup.data_bytes = limits_settings(self->broker.limits).data_bytes;
    if (plugin_take_environment(self->host, &environment) < 0)
        return WARDEN_ERROR;
    if (run_directory_fill(self->run_directory, &self->plan, home, &self->rules, &self->error) < 0)
        return report(self);
    if (run_directory_adjust_variables(&self->plan, &self->rules, &environment) < 0 ||
        private_home_add_real_paths(&self->plan, self->home) < 0)
        return self->host->error(self->host, NULL, "out of memory");
    if (broker_send_command(&self->broker, self->setup, self->run_directory, &environment,
                            &self->error) < 0 ||
        broker_send_rules(&self->broker, &self->rules, &self->error) < 0)
        return report(self);
    return WARDEN_OK;
}

static void stop(void *broker)
{
    broker_kill(broker);
}

static int release(void *state)
{
    struct instance *self = state;
    struct sandbox sandbox = {.init = self->broker.pid, .root = -1};
    if (limits_apply(self->broker.limits, &sandbox, stop, &self->broker) < 0)
        return WARDEN_ERROR;
    return broker_start_command(&self->broker, &self->error) < 0 ? report(self) : WARDEN_OK;
}

static int send_signal(void *state, uint32_t signal)
{
    struct instance *self = state;
    int channel = self->broker.channel_watch ? self->broker.own_ends[SOCKET_CHANNEL] : -1;
    if (signal == WARDEN_SIGNAL_KILL)
        broker_kill(&self->broker);
    else if (spawner_send_signal(channel, signal, &self->error) < 0)
        return report(self);
    return WARDEN_OK;
}

static int describe(struct instance *self)
{
    if (plan_describe(&self->plan) < 0 || masking_search(self->masking) < 0 ||
        masking_describe(self->masking) < 0)
        return WARDEN_ERROR;
    return limits_describe(self->broker.limits);
}

static int explain(struct instance *self, const struct warden_question *question)
{
    enum access access = text_equal(question->action, "write") ? ACCESS_CREATE : ACCESS_READ;
    if (!self->rules.built_in.count && plan_rules(&self->plan, self->masking, &self->rules) < 0)
        return WARDEN_ERROR;
    if (denial_log_explain(&self->broker.reports.log, question->resource, access, &self->error) < 0)
        return report(self);
    return WARDEN_OK;
}

static int answer(void *state, const struct warden_question *question)
{
    struct instance *self = state;
    if (question->topic == WARDEN_ASK_MACHINE)
        return kernel_support_describe(self->host);
    if (question->topic == WARDEN_ASK_GRANTS)
        return describe(self);
    if (question->topic == WARDEN_ASK_ACCESS && text_equal(question->type, "file"))
        return explain(self, question);
    return WARDEN_OK;
}

static int check_update(void *state, struct warden_update *update)
{
    struct instance *self = state;
    return grant_updates_check(&self->plan, &self->broker.reports.log.fs.masks, NULL, update);
}

static int apply_update(void *state, const struct warden_update *update)
{
    struct instance *self = state;
    int has_changed = grant_updates_apply(&self->plan, update);
    if (has_changed == 0)
        return WARDEN_OK;
    if (has_changed < 0 || replan_grants(&self->plan) < 0)
        return self->host->error(self->host, NULL, self->plan.error.message);
    if (plan_rules(&self->plan, self->masking, &self->rules) < 0)
        return WARDEN_ERROR;
    if (private_home_make(&self->plan, self->home, &self->error) < 0 ||
        broker_send_rules(&self->broker, &self->rules, &self->error) < 0)
        return report(self);
    grant_updates_tell_what_remains(&self->plan, update, "");
    return WARDEN_OK;
}

const struct warden_plugin *warden_plugin_v1(void)
{
    static const struct warden_plugin plugin = {
        PLUGIN_HEAD("fs-landlock", WARDEN_KIND_FILESYSTEM),
        .summary = "confines with Landlock and seccomp, where there are no user namespaces",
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
