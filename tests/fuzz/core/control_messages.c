/*
 * Whatever comes to a run's control socket, only an applied change alters the rules, and the client
 * can read the reply. Each message is also given to the client as a reply.
 */
#include "core/control/control_client.h"
#include "core/run/control_server.h"
#include "lib/base/text.h"
#include "lib/os/os.h"
#include "tests/fuzz/message_input.h"

static const char *const changeable[] = {"filesystem.read", "filesystem.write", "network.allow",
                                         NULL};
static warden_handle to_accept = -1;
static const struct ipc_message *next_reply;
static warden_handle replier = -1;

/* These stand in for the transport, so that no socket has a name and no process gets a signal. */

int transport_listen(const char *run, const char *policy_path, warden_handle *channel)
{
    (void)run, (void)policy_path;
    warden_handle pair[2];
    if (ipc_open_pair(pair) < 0)
        return -1;
    os_close_handle(&pair[1]); /* so that the other end is always readable */
    *channel = pair[0];
    return 0;
}

warden_handle transport_accept(warden_handle listener)
{
    (void)listener;
    errno = EAGAIN;
    return steal_handle(&to_accept);
}

int transport_list(const char *policy_path, struct list *addresses)
{
    (void)policy_path;
    return list_new(addresses, sizeof(struct control_address)) ? 0 : -1;
}

warden_handle transport_connect(const struct control_address *address, int *pid)
{
    (void)address;
    warden_handle pair[2];
    if (ipc_open_pair(pair) < 0 || ipc_send(pair[1], next_reply, 0) < 0)
        abort();
    *pid = 0;
    replier = pair[1];
    return pair[0];
}

bool transport_wait_closed(warden_handle channel, int wait_ms)
{
    (void)channel, (void)wait_ms;
    return true;
}

void transport_signal(warden_handle channel, int pid, bool kills)
{
    (void)channel, (void)pid, (void)kills;
    abort();
}

int __wrap_os_stat(const char *path, struct os_status *status);

int __wrap_os_stat(const char *path, struct os_status *status)
{
    (void)path, (void)status;
    errno = ENOENT;
    return -1;
}

static int claim_changeable(const struct warden_rule *const *rules)
{
    for (; *rules; rules++) {
        if (strstr((*rules)->value, "refused"))
            return WARDEN_ERROR;
        ((struct policy_rule *)*rules)->claimed = text_among((*rules)->key, changeable);
    }
    return WARDEN_OK;
}

static int check_update(void *state, struct warden_update *update)
{
    (void)state;
    return claim_changeable(update->added) | claim_changeable(update->removed);
}

static int apply_update(void *state, const struct warden_update *update)
{
    (void)state;
    for (const struct warden_rule *const *rule = update->added; *rule; rule++)
        if (!text_among((*rule)->key, changeable) ||
            (text_after((*rule)->key, "filesystem.") && !text_match("/?*", (*rule)->value, false)))
            abort();
    return WARDEN_OK;
}

static void on_stop(void *context)
{
    (void)context;
}

static void on_signal(void *context, unsigned message)
{
    (void)context, (void)message;
}

static size_t count_rules(const struct rule_set *rules)
{
    size_t count = 0;
    for (size_t i = 0; i < hashmap_count(&rules->by_key); i++)
        count += ((const struct list *)hashmap_value(&rules->by_key, i))->count;
    return count;
}

static enum control_outcome read_as_reply(const struct ipc_message *reply, bool is_genuine)
{
    cleanup_peers struct list peers = {0};
    struct error error;
    next_reply = reply;
    if (control_list(&peers, &error) < 0)
        abort();
    os_close_handle(&replier);
    const struct control_peer *peer = peers.count ? peers.items[0] : NULL;
    if (peer && (peer->outcome == CONTROL_SILENT || !peer->lines))
        abort();
    if (is_genuine &&
        (!peer || peer->outcome == CONTROL_UNREACHABLE || strchr(peer->lines, '\x1b')))
        abort();
    return peer ? peer->outcome : CONTROL_ENDED;
}

static void check_request(struct session *session, const struct ipc_message *request)
{
    const struct rule_set *rules = &session->request.policy->rules;
    size_t before = count_rules(rules);
    cleanup_ipc struct ipc_message reply = {0};
    warden_handle pair[2];
    if (ipc_open_pair(pair) < 0 || ipc_send(pair[0], request, 0) < 0)
        abort();
    to_accept = pair[1];
    if (loop_turn(session->loop) < 0)
        abort();
    bool has_reply = ipc_receive(pair[0], &reply, 0, 0) == 0;
    bool is_applied = has_reply && read_as_reply(&reply, true) == CONTROL_APPLIED;
    if (has_reply != (request->type == CONTROL_STATUS || request->type == CONTROL_CHANGE) ||
        is_applied != (count_rules(rules) != before) || session->has_failed)
        abort();
    os_close_handle(&pair[0]);
}

static void serve(struct session *session, struct message_input input)
{
    struct control_server server = {session, on_stop};
    cleanup_ipc struct ipc_message message = {0};
    if (transport_listen(NULL, NULL, &session->control.listener) < 0 ||
        control_server_start(&server) < 0)
        abort();
    while (message_input_next(&input, &message)) {
        check_request(session, &message);
        read_as_reply(&message, false);
    }
    loop_cancel(server.listening);
    control_server_close(&server);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct warden_run run = {.id = "0", .server = "server"};
    static const struct warden_rule name = {.value = "plugin"};
    static struct loop *loop;
    static struct bus *bus;
    cleanup_policy struct policy policy = {0};
    cleanup_report struct report report = {0};
    struct session session = {.request = {&policy, &report},
                              .run = run,
                              .bus = bus = bus ? bus : bus_new(&run),
                              .loop = loop = loop ? loop : loop_new(on_signal, NULL),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .is_running = true};
    struct plugin_instance instance = {
        .session = &session,
        .name = &name,
        .choice = &(struct plugin_choice){.required = true},
        .library.plugin = {.check_update = check_update, .apply_update = apply_update}};
    if (!bus || !loop || list_push(&session.instances, &instance) < 0 ||
        policy_add(&policy, "filesystem.read", "/granted", "fuzz", &report) < 0 ||
        policy_add(&policy, "network.allow", "granted.test:443", "fuzz", &report) < 0 ||
        policy_add(&policy, "env.allow", "GRANTED", "fuzz", &report) < 0)
        abort();
    serve(&session, (struct message_input){data, size});
    list_release(&session.instances);
    rule_set_free(&session.granted_rules);
    return 0;
}
