#include "cli/common/output.h"

#include <stdio.h>

#include "core/base/report.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"

void add_safe_line(struct buffer *out, const char *format, ...)
{
    cleanup_buffer struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    quote_terminal(out, buffer_string(&line));
    buffer_char(out, '\n');
    out->failed |= line.failed;
}

void add_json_member(struct buffer *out, const char *name, const char *text)
{
    buffer_printf(out, ",\"%s\":%s", name, text ? "" : "null");
    if (text)
        quote_json(out, text);
}

size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += ((unsigned char)*text & 0xc0) != 0x80;
    return count;
}

int print_buffer(struct buffer *out)
{
    int status = 1;
    if (out->failed)
        print_stderr("out of memory");
    else if (fwrite(buffer_string(out), 1, out->length, stdout) == out->length && !fflush(stdout))
        status = 0;
    else if (errno != EPIPE)
        print_stderr("cannot write the output: %s", strerror(errno));
    buffer_free(out);
    return status;
}

static int print_plain(const char *text, const char *more)
{
    struct buffer out = {0};
    buffer_printf(&out, "\n%s%s", text, more);
    return print_buffer(&out);
}

bool confirm(const char *question)
{
    char answer[64];
    if (print_plain(question, " [y/N] ") != 0)
        return false;
    bool answered = fgets(answer, sizeof answer, stdin) != NULL;
    if (!answered || !isatty(STDIN_FILENO))
        print_plain("", "");
    answer[answered ? strcspn(answer, " \r\n") : 0] = '\0';
    return text_match("y", answer, true) || text_match("yes", answer, true);
}
