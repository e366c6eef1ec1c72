/* The three things that `warden logs` does. Each returns -1 after filling in the error. */
#ifndef CLI_COMMANDS_LOGS_LOGS_H
#define CLI_COMMANDS_LOGS_LOGS_H

#include "cli/audit_log/log_files.h"
#include "cli/commands/logs/show.h"

enum {
    OUTPUT_STEP = 64 * 1024 /* output is printed once there is this much */
};

struct log_query {
    const char *path;
    struct log_filter filter;
    struct log_style style;
    bool has_tail;
    uint64_t tail;
    bool follow;
    bool calls;
};

/* Prints the records. To follow, it renews `log` as the files change. Returns the exit status. */
int logs_list(struct log_files *log, const struct log_query *query, struct error *error) MUST_CHECK;
/*
 * Prints the denials of each server's last run, or of each run that the filter picks by id or time.
 * Returns the exit status.
 */
int logs_summarise(const struct log_files *log, const struct log_query *query,
                   struct error *error) MUST_CHECK;
/* Appends what a check of the chain finds. Returns 0 if the chain holds, and 1 if not. */
int logs_verify(const struct log_files *log, const struct log_style *style, struct buffer *out,
                struct error *error) MUST_CHECK;

#endif
