/* The plugin's state, and its phases. */
#ifndef WIN_APPCONTAINER_SANDBOX_H
#define WIN_APPCONTAINER_SANDBOX_H

#include "plugins/win-appcontainer/windows/child.h"
#include "plugins/win-appcontainer/windows/command.h"
#include "plugins/win-appcontainer/windows/grants.h"
#include "plugins/win-appcontainer/windows/job.h"

struct sandbox {
    const struct warden_host *host;
    struct list owned;

    /* The plan. */
    struct view view;
    struct judge judge;
    struct command_line command;
    struct list variables; /* the names of those that this plugin sets */
    struct list environment;
    const struct warden_bridge *route; /* NULL: no way out at all */
    char *bridge_program;

    /* The run. */
    struct journal journal;
    PSID sid;
    char *sid_text;
    struct grants grants;
    struct job job;
    struct child bridge;
    struct child child;
    struct warden_container container;
    bool shares_console;
    bool is_ending;
};

int sandbox_plan(void *state);
int sandbox_answer(void *state, const struct warden_question *question);
int sandbox_prepare(void *state);
int sandbox_spawn(void *state);
int sandbox_release(void *state);
int sandbox_signal(void *state, uint32_t signal);

/* Takes the variables as they stand now. */
int sandbox_take_environment(struct sandbox *sandbox) MUST_CHECK;

#endif
