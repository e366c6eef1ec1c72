/*
 * The last touches to the view. For each bind bubblewrap reads the whole mount table again, which
 * would double the start-up time for /etc and the private folders alone. So those are made ready
 * while it works, and fitted afterwards with one system call each. So are the grants, where there
 * are very many.
 */
#ifndef FS_BWRAP_FITTINGS_H
#define FS_BWRAP_FITTINGS_H

#include "lib/error.h"
#include "plugins/fs-bwrap/launch/devices.h"
#include "plugins/fs-bwrap/sandbox.h"
#include "plugins/fs-bwrap/view.h"

struct fittings {
    const struct view *view;
    int *trees; /* for each step, a mount that is attached nowhere; or -1 */
    int user_ns;
    bool for_root;
    int etc; /* a tmpfs that holds all of /etc, attached nowhere; -1 if a grant lies there */
    int devices[DEVICE_COUNT];
    pid_t gatherer; /* a child that has done its work, and is still to be reaped */
};

/* Fills a zeroed struct. `user_ns` is the one in which bubblewrap was started. */
int fittings_gather(struct fittings *fittings, const struct view *view, int user_ns,
                    struct error *error) MUST_CHECK;
/* Completes the view, makes read-only all that is not meant to be written, and checks the result.
 */
int fittings_install(struct fittings *fittings, const struct sandbox *sandbox,
                     struct error *error) MUST_CHECK;
void fittings_free(struct fittings *fittings);

#endif
