/* Watches directories for names that appear in them. */
#ifndef FS_BWRAP_GUARD_WATCHES_H
#define FS_BWRAP_GUARD_WATCHES_H

#include "lib/error.h"
#include "lib/list.h"

/* Start with {.fd = -1}. */
struct watches {
    int fd;           /* inotify; made by the first watches_add() */
    struct list list; /* sorted by watch descriptor */
    size_t stored;    /* the bytes that the list holds */
};

/* `path` is NULL when events were lost. */
typedef int watches_handler(void *context, const char *path, bool is_directory);

/* Watches the directory behind `fd`, or notes its new path. Running out has the code ENOSPC. */
int watches_add(struct watches *watches, const char *directory, int fd,
                struct error *error) MUST_CHECK;
/* Handles the events that wait now, and none that come meanwhile. */
int watches_read(struct watches *watches, watches_handler *handler, void *context,
                 struct error *error) MUST_CHECK;
void watches_free(struct watches *watches);

#endif
