/* Writing to stdout. */
#ifndef CLI_COMMON_OUTPUT_H
#define CLI_COMMON_OUTPUT_H

#include "lib/base/buffer.h"

/* Appends a line, escaped for a terminal. */
void add_safe_line(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends a comma and a member of a JSON object. NULL becomes null. */
void add_json_member(struct buffer *out, const char *name, const char *text);
/* Of UTF-8 text, for lining up columns. */
size_t count_characters(const char *text);
/* Writes the buffer to stdout and frees it. Returns 0, or 1 after saying what went wrong. */
int print_buffer(struct buffer *out);
/* Asks on stdout, and reads a yes or a no from stdin. */
bool confirm(const char *question);

#endif
