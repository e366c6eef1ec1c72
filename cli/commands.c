/* The commands, in the order that help lists them. */
#include "cli/cli.h"

#include "lib/text.h"

#define X(name) extern const struct command name##_command;
COMMANDS
#undef X

#define X(name) &name##_command,
const struct command *const commands[] = {COMMANDS NULL};

const struct command *command_find(const char *name)
{
    struct nearest nearest = {.word = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (text_equal((*command)->name, name))
            return *command;
        nearest_offer(&nearest, (*command)->name);
    }
    if (nearest.best)
        say("unknown command \"%s\"; did you mean \"%s\"?", name, nearest.best);
    else
        say("unknown command \"%s\"; `warden help` lists them", name);
    return NULL;
}
