/* Where a server's private folders are kept. */
#ifndef LIB_PLUGIN_SERVER_STATE_H
#define LIB_PLUGIN_SERVER_STATE_H

#include <warden/host.h>

#include "lib/base/error.h"

/* Beside a server's folders, and beside its pins: the real path of its policy, and a newline. */
#define SERVER_ORIGIN_FILE "origin.v1"

/* A server is its policy's path, its command and its server_script(). Traces have their own. */
char *server_state_directory(const struct warden_run *run) MUST_CHECK;
/* Call it before creating that directory. It takes over the folders of an earlier release. */
int server_state_prepare(const struct warden_host *host, struct error *error) MUST_CHECK;
/* Writes SERVER_ORIGIN_FILE, unless the directory has it or the run has no policy file. */
int server_origin_record(const struct warden_run *run, const char *directory,
                         struct error *error) MUST_CHECK;

#endif
