/* Stands in until guard/ is complete. It claims no rule, so filesystem.deny refuses the launch. */
#include "plugins/fs-bwrap/guard.h"
struct guard *guard_plan(const struct warden_host *host, const struct view *view)
{
    (void)host;
    return (struct guard *)view;
}
int guard_search(struct guard *guard)
{
    return !guard;
}
int guard_apply(struct guard *guard, const struct sandbox *sandbox)
{
    return !guard || !sandbox;
}
struct guard_verdict guard_judge(struct guard *guard, const char *path)
{
    (void)guard;
    (void)path;
    return (struct guard_verdict){COVER_NONE};
}
int guard_describe(struct guard *guard)
{
    return !guard;
}
void guard_free(struct guard *guard)
{
    (void)guard;
}
