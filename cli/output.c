#include "cli/cli.h"

#include <stdio.h>

int print_buffer(struct buffer *out)
{
    int status = 1;
    if (out->failed)
        say("out of memory");
    else if (fwrite(buffer_string(out), 1, out->length, stdout) == out->length && !fflush(stdout))
        status = 0;
    else if (errno != EPIPE)
        say("cannot write the output: %s", strerror(errno));
    buffer_free(out);
    return status;
}
