/* What the supervisor says to a sandbox's first process, whichever spawner has started that. */
#ifndef LINUX_SPAWNER_SPAWNER_H
#define LINUX_SPAWNER_SPAWNER_H

#include <warden/plugin.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "linux/init/protocol.h"

/* A descriptor from which the bytes can be read. Unlike arguments, they do not show in `ps`. */
int spawner_memory_file(const struct buffer *bytes, struct error *error) MUST_CHECK;
/* Returns their number. With a `host`, each has its placeholders put in. */
uint32_t spawner_add_strings(struct buffer *file, const char *const *strings,
                             const struct warden_host *host);
/* Through a directory's descriptor, the whole of the host's tree could be reached. */
int spawner_check_streams(struct error *error) MUST_CHECK;
/* For the command. Call it in `open`: a plugin that holds a credential lowers it in `plan`. */
int spawner_save_core_limit(struct rlimit *limit, struct error *error) MUST_CHECK;
/* MESSAGE_SETUP, with the command's streams and `file`. They stay the caller's. */
struct message spawner_setup_message(const struct warden_host *host, int file);
/* For MESSAGE_EXEC_FAILED. */
void spawner_report_exec_failure(const struct warden_host *host, const char *program, int code);
/* Any WARDEN_SIGNAL_* but KILL. `channel` is -1 while no command runs. */
int spawner_send_signal(int channel, uint32_t signal, struct error *error) MUST_CHECK;

#endif
