/* Stands in until budget/ is complete. It claims no rule, so a limit refuses the launch. */
#include "plugins/fs-bwrap/budget.h"
struct budget *budget_plan(const struct warden_host *host)
{
    return (struct budget *)host;
}
struct budget_settings budget_settings(const struct budget *budget)
{
    (void)budget;
    return (struct budget_settings){0};
}
int budget_apply(struct budget *budget, const struct sandbox *sandbox, void (*stop)(void *context),
                 void *context)
{
    return !budget || !sandbox || !stop || !context;
}
int budget_describe(const struct budget *budget)
{
    return !budget;
}
void budget_free(struct budget *budget)
{
    (void)budget;
}
