/*
 * Turns the path rules into access lists. Each file gets its own entry, and one that is hidden gets
 * none. Nothing rests on deny entries, which Windows ignores for a container's SID.
 */
#ifndef WIN_APPCONTAINER_WINDOWS_APPLY_GRANTS_H
#define WIN_APPCONTAINER_WINDOWS_APPLY_GRANTS_H

#include "plugins/win-appcontainer/windows/grant_record.h"

#include "lib/base/hashmap.h"
#include "plugins/win-appcontainer/windows/package_folders.h"

struct grants {
    struct path_rules *rules;
    struct grant_record *record;
    struct hashmap masked;  /* the topmost hidden and protected paths that were found */
    struct list found;      /* those of them that lie in a path rule, as they are spelt */
    struct hashmap held;    /* directories that lead to something: passable, and never renamed */
    struct hashmap created; /* protected names that did not exist before the run */
    struct list were_held;  /* directories that the last run held, and this one may yet */
    struct list watchers;   /* see directory_changes.c */
    struct package_folders packages;
    bool has_all_masks;
    bool running;
    size_t edits;
    size_t refused; /* files whose lists the user may not change */
};

/* Makes missing directories, edits the lists, and verifies everything that is masked. */
int grants_apply(struct grants *grants, struct error *error) MUST_CHECK;
/* Brings a path, or a tree, back in line with the path rules after a change. */
int grants_refresh(struct grants *grants, const char *path, bool shallow,
                   struct error *error) MUST_CHECK;
/* Takes the entry from what has left the grants since the last run. Fails if one may remain. */
int grants_remove_departed(struct grants *grants, struct error *error) MUST_CHECK;
/* Ends the watching. The record keeps the edits, or undoes them. */
void grants_free(struct grants *grants);

/* Refreshes whatever changes in these ways (FILE_NOTIFY_CHANGE_*) below a directory. */
int watch_start(struct grants *grants, const char *directory, DWORD changes,
                struct error *error) MUST_CHECK;
/* Deals with the changes so far, and from now on lets the supervisor's loop do so. */
int watch_release(struct grants *grants, struct error *error) MUST_CHECK;
void watch_stop(struct grants *grants);

#endif
