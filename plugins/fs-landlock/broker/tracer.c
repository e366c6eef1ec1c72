#include "plugins/fs-landlock/broker/tracer.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "lib/base/text.h"
#include "linux/tracer/registers.h"
#include "linux/tracer/tracer.h"
#include "plugins/fs-landlock/broker/call_table.h"
#include "plugins/fs-landlock/broker/own_files.h"
#include "plugins/fs-landlock/broker/startup.h"

/* A line of /proc/PID/maps. One whose name cannot be told counts as hidden. */
static bool maps_hidden_file(const struct broker *broker, char *line)
{
    char *path = strchr(line, '/');
    if (!path)
        return false;
    path[strcspn(path, "\n")] = '\0';
    if (text_ends(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    if (strlen(path) >= PATH_MAX || strstr(path, "\\012"))
        return true;
    struct path_verdict verdict = path_rules_judge(&broker->rules, path, false, directory_has_head);
    if (verdict.tree->kind == TREE_SHARED)
        return !own_files_has_entry(broker, verdict.tree->path, path);
    /* A Landlock rule outlasts its grant, and moves with its folder. */
    if (verdict.tree->kind == TREE_NONE)
        return !text_after(path, "/memfd:");
    return verdict.masking.mask == MASK_HIDDEN;
}

/* The kernel read the path after the broker did, and opened the program's loader unseen. */
static bool has_loaded_hidden_file(const struct broker *broker, pid_t process)
{
    char path[32];
    cleanup_free char *line = NULL;
    size_t size = 0;
    (void)snprintf(path, sizeof path, "/proc/%d/maps", process);
    FILE *maps = fopen(path, "re");
    bool is_hidden = false;
    while (maps && !is_hidden && getline(&line, &size, maps) > 0)
        is_hidden = maps_hidden_file(broker, line);
    bool is_unread = !maps || (!is_hidden && !feof(maps));
    if (is_unread && errno == ENOMEM)
        broker_fail("examine a new program");
    if (maps)
        (void)fclose(maps);
    return is_hidden || is_unread;
}

void broker_handle_stop(const struct broker *broker, pid_t thread, int status)
{
    int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC && has_loaded_hidden_file(broker, thread))
        kill(thread, SIGKILL);
    /* The signal came before the broker had taken the call, which therefore has not run. */
    if (event == 0 && call_always_restarts(registers_interrupted_call(thread)))
        registers_force_restart(thread);
    tracer_pass_on_stop((struct tracee){broker->proc, thread}, status);
}
