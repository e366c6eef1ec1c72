/* `warden prune`. */
#include "cli/common/arguments.h"

#include "cli/commands/prune/gone_servers.h"
#include "cli/common/output.h"
#include "cli/state/state_directories.h"
#include "lib/base/text.h"
#include "lib/mcp/pin_store.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/os/remove_tree.h"

static int show(const struct gone_servers *gone)
{
    struct buffer out = {0};
    for (size_t i = 0; i < gone->servers.count; i++) {
        const struct gone_server *server = gone->servers.items[i];
        add_safe_line(&out, "%s", server->directory);
        add_safe_line(&out, "  its policy %s %s", server->policy, server->why);
    }
    if (gone->unrecorded > 0)
        buffer_printf(&out, "Folders that stay, as their origin is not recorded: %zu\n",
                      gone->unrecorded);
    if (gone->unmounted > 0)
        buffer_printf(&out, "Folders that stay, as their drive may not be mounted: %zu\n",
                      gone->unmounted);
    buffer_text(&out, gone->servers.count ? "" : "Nothing to remove.\n");
    return print_buffer(&out);
}

/* Takes the path over. */
static int remove_all(char *owned, struct report *problems)
{
    cleanup_free char *path = owned;
    if (!path)
        return report_add(problems, NULL, "out of memory");
    remove_tree(path);
    return file_is_missing(path) ? 0 : report_add(problems, NULL, "cannot remove all of %s", path);
}

/* The record of its origin goes last, so that a later `prune` can finish the job. */
static int remove_server(const struct gone_server *server, const char *state,
                         struct report *problems)
{
    if (remove_all(pin_store_directory(state, server->policy), problems) < 0 ||
        remove_all(path_join(server->directory, "v1"), problems) < 0)
        return -1;
    return remove_all(strdup(server->directory), problems);
}

static int prune(const struct arguments *arguments, struct report *problems)
{
    __attribute__((cleanup(gone_servers_free))) struct gone_servers gone = {0};
    struct buffer out = {0};
    size_t removed = 0;
    cleanup_free char *state = os_state_directory();
    if (!state)
        return report_add(problems, NULL, "cannot find Warden's state: %s", strerror(errno));
    if (gone_servers_find(&gone, state, problems) < 0 || show(&gone) != 0)
        return report_add(problems, NULL, "nothing was removed");
    if (gone.servers.count > 0 && !argument(arguments, "yes") &&
        !confirm("Remove their data and pins for good?"))
        return report_add(problems, NULL, "nothing was removed%s",
                          feof(stdin) ? "; add --yes to go on without being asked" : "");
    state_release_grants(state, NULL, &out, problems);
    for (size_t i = 0; i < gone.servers.count; i++)
        removed += remove_server(gone.servers.items[i], state, problems) == 0;
    if (gone.servers.count > 0)
        buffer_printf(&out, "Removed %zu of %zu.\n", removed, gone.servers.count);
    return print_buffer(&out);
}

static int run(const struct arguments *arguments)
{
    cleanup_report struct report problems = {0};
    int result = prune(arguments, &problems);
    report_print(&problems);
    return result != 0 || problems.count > 0;
}

const struct command prune_command = {
    .name = "prune",
    .summary = "remove the private folders and pins of servers that are gone",
    .usage = "[--yes]",
    .description =
        "A server is gone if its policy is, or if `warden wrap` drafted that policy for\n"
        "an entry that no client has any more. The command lists them, and asks.\n"
        "On Windows it also removes the access entries that runs have left on files.",
    .examples = "warden prune",
    .flags = (const struct flag[]){{"yes", NULL, "do not ask", false}, {0}},
    .run = run,
};
