/* `warden logs`: its flags. */
#include "cli/audit_log/timestamp.h"
#include "cli/commands/logs/logs.h"
#include "cli/common/arguments.h"
#include "cli/common/output.h"
#include "cli/state/state_directories.h"
#include "lib/audit/hash_chain.h"
#include "lib/base/text.h"
#include "lib/os/path.h"

static const struct {
    const char *mode;
    const char *excluded[9];
} conflicts[] = {
    {"verify", {"tail", "follow", "denied", "run", "server", "since", "summary", "calls"}},
    {"summary", {"tail", "follow", "calls"}},
    {"calls", {"tail"}},
};

static int check_conflicts(const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < COUNT(conflicts); i++)
        for (const char *const *flag = conflicts[i].excluded; *flag; flag++)
            if (argument(arguments, conflicts[i].mode) && argument(arguments, *flag))
                return error_set(error, "--%s does not go with --%s", *flag, conflicts[i].mode);
    return 0;
}

static bool wants_colour(void)
{
    const char *terminal = os_getenv("TERM");
    return !os_getenv("NO_COLOR") && !(terminal && text_equal(terminal, "dumb")) &&
           os_is_terminal(stdout);
}

static int read_query(const struct arguments *arguments, struct log_query *query,
                      struct error *error)
{
    const char *tail = argument(arguments, "tail");
    const char *since = argument(arguments, "since");
    *query = (struct log_query){
        .path = argument(arguments, "log"),
        .filter.denied = argument(arguments, "denied") && !argument(arguments, "summary"),
        .filter.run = argument(arguments, "run"),
        .filter.server = argument(arguments, "server"),
        .filter.has_since = since != NULL,
        .style = {.json = argument(arguments, "json") != NULL, .colour = wants_colour()},
        .has_tail = tail != NULL,
        .calls = argument(arguments, "calls") != NULL,
        .follow = argument(arguments, "follow") != NULL,
    };
    if (tail && text_number(tail, UINT64_MAX, &query->tail) < 0)
        return error_set(error, "--tail takes a number of records, not \"%s\"", tail);
    if (since && timestamp_parse_since(since, os_wall_time(), &query->filter.since) < 0)
        return error_set(error,
                         "--since takes an age such as 10m, 2h or 3d, or a time such as "
                         "2026-01-31 or 2026-01-31T14:00:00Z, not \"%s\"",
                         since);
    return check_conflicts(arguments, error);
}

static int run_query(const struct arguments *arguments, const struct log_query *query,
                     struct error *error)
{
    bool verify = argument(arguments, "verify") != NULL;
    cleanup_log_files struct log_files log = {0};
    if (log_files_open(&log, query->path, error) < 0)
        return -1;
    if (log.files.count == 0 && !query->follow && (verify || argument(arguments, "log")))
        return error_set(error, "there is no audit log at %s", query->path);
    if (log.files.count == 0)
        print_stderr("nothing has been logged yet: `warden run` writes to %s", query->path);
    if (argument(arguments, "summary"))
        return logs_summarise(&log, query, error);
    if (!verify)
        return logs_list(&log, query, error);
    cleanup_buffer struct buffer out = {0};
    int result = logs_verify(&log, &query->style, &out, error);
    return result < 0 ? -1 : print_buffer(&out) | result;
}

/* A packaged client's servers may have a log of their own. The one last written is shown. */
static char *find_shared_log(void)
{
    cleanup_list struct list directories = {0};
    cleanup_list struct list logs = {0};
    cleanup_free char *state = os_state_directory();
    if (!state || state_directories_list(state, &directories) < 0)
        return NULL;
    size_t newest = 0;
    int64_t time = INT64_MIN;
    for (const char *const *directory = list_strings(&directories); *directory; directory++) {
        struct os_status status = {0};
        cleanup_free char *path = path_join(*directory, AUDIT_SHARED_LOG);
        if (path && os_stat(path, &status) < 0)
            continue;
        if (list_give(&logs, steal(&path)) < 0)
            return NULL;
        if (status.modified > time) {
            time = status.modified;
            newest = logs.count - 1;
        }
    }
    char *chosen = logs.count ? list_remove(&logs, newest) : path_join(state, AUDIT_SHARED_LOG);
    for (const char *const *other = list_strings(&logs); *other; other++)
        print_stderr("there is an older log too: add --log \"%s\"", *other);
    return chosen;
}

static int run_logs(const struct arguments *arguments)
{
    struct log_query query;
    struct error error;
    if (read_query(arguments, &query, &error) < 0)
        return usage_error(arguments, "%s", error.message);
    cleanup_free char *shared = query.path ? NULL : find_shared_log();
    if (shared)
        query.path = shared;
    int status = query.path ? run_query(arguments, &query, &error)
                            : error_errno(&error, "cannot find the audit log");
    if (status < 0)
        print_stderr("%s", error.message);
    return status != 0;
}

static const struct flag flags[] = {
    {"tail", "N", "show only the last N records"},
    {"follow", NULL, "keep showing records as they are written"},
    {"denied", NULL, "show only denials"},
    {"run", "ID", "show only the run whose id starts like this"},
    {"server", "NAME", "show only this server's runs"},
    {"since", "TIME", "start at an age (10m, 2h, 3d) or a date and time"},
    {"calls", NULL, "show the tool calls, each with its denials"},
    {"summary", NULL, "what each server is still denied, with the fix"},
    {"verify", NULL, "check the hash chain, and exit 1 if it is broken"},
    {"json", NULL, "print one JSON object a line"},
    {"log", "FILE", "read this log in place of the shared one"},
    {0},
};

const struct command logs_command = {
    .name = "logs",
    .summary = "read the audit log",
    .usage = "[FLAGS]",
    .description = "Shows what sandboxes did and were denied, oldest first, in local time.\n"
                   "Rotated files are included.",
    .examples = "warden logs --tail 50\n"
                "warden logs --summary\n"
                "warden logs --calls --since 1h\n"
                "warden logs --denied --since 2h\n"
                "warden logs --verify",
    .flags = flags,
    .run = run_logs,
};
