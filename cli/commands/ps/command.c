/* `warden ps`. */
#include <inttypes.h>

#include "cli/common/arguments.h"
#include "cli/common/output.h"
#include "core/control/control_client.h"
#include "lib/base/quote.h"

static const char *server_of(const struct control_peer *peer)
{
    return peer->server ? peer->server : "?";
}

static int compare_peers(const void *left, const void *right)
{
    const struct control_peer *first = *(void *const *)left, *second = *(void *const *)right;
    int order = strcmp(server_of(first), server_of(second));
    return order ? order : first->pid - second->pid;
}

static void add_json(struct buffer *out, const struct control_peer *peer)
{
    buffer_printf(out, "{\"v\":1,\"run\":\"%s\"", peer->address.run);
    add_json_member(out, "server", peer->server);
    buffer_printf(out, ",\"pid\":%d", peer->pid);
    add_json_member(out, "policy", peer->policy);
    if (peer->server)
        buffer_printf(out, ",\"denials\":%" PRIu64 "}\n", peer->denials);
    else
        buffer_text(out, ",\"denials\":null}\n");
}

static void add_row(struct buffer *out, const struct control_peer *peer, size_t width)
{
    const char *server = server_of(peer);
    const char *policy = !peer->server  ? "(it does not answer)"
                         : peer->policy ? peer->policy
                                        : "(none)";
    add_safe_line(out, "%s  %s%*s  %7d  %7" PRIu64 "  %s", peer->address.run, server,
                  (int)(width - count_characters(server)), "", peer->pid, peer->denials, policy);
}

static void add_table(struct buffer *out, const struct list *peers)
{
    size_t width = strlen("SERVER");
    for (size_t i = 0; i < peers->count; i++) {
        size_t length = count_characters(server_of(peers->items[i]));
        width = length > width ? length : width;
    }
    buffer_printf(out, "%-*s  %-*s      PID  DENIALS  POLICY\n", RUN_ID_SIZE - 1, "RUN", (int)width,
                  "SERVER");
    for (size_t i = 0; i < peers->count; i++)
        add_row(out, peers->items[i], width);
}

static int ps(const struct arguments *arguments)
{
    cleanup_peers struct list peers = {0};
    struct buffer out = {0};
    struct error error;
    if (control_list(&peers, &error) < 0) {
        print_stderr("%s", error.message);
        return 1;
    }
    if (peers.count > 1)
        qsort(peers.items, peers.count, sizeof *peers.items, compare_peers);
    if (argument(arguments, "json"))
        for (size_t i = 0; i < peers.count; i++)
            add_json(&out, peers.items[i]);
    else if (peers.count > 0)
        add_table(&out, &peers);
    else
        buffer_text(&out, "no sandbox is running\n");
    return print_buffer(&out);
}

const struct command ps_command = {
    .name = "ps",
    .summary = "list your running sandboxes",
    .usage = "[--json]",
    .description = "PID is that of Warden's own process. DENIALS counts the file and network\n"
                   "accesses that were denied; `warden logs --summary` shows them.",
    .examples = "warden ps\n"
                "warden ps --json",
    .flags = (const struct flag[]){FLAG_JSON, {0}},
    .run = ps,
};
