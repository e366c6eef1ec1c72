/* Any bytes as an audit log: both directions agree, and no control character is ever printed. */
#include <sys/mman.h>

#include "cli/audit_log/timestamp.h"
#include "cli/commands/logs/logs.h"
#include "lib/base/text.h"
#include "lib/os/file.h"

struct tally {
    struct buffer out;
    uint64_t sum; /* over the lines, in any order */
};

static void require(bool holds)
{
    if (!holds)
        abort();
}

static int show_line(void *context, const struct log_file *file, const struct line *line,
                     struct error *error)
{
    (void)file;
    struct tally *tally = context;
    cleanup_log_record struct log_record record = {0};
    tally->sum += (line->start + 1) * (line->length + 2) + line->ended;
    if (log_record_parse(&record, line, error) <= 0)
        return 0;
    int64_t time_us = 0;
    if (timestamp_parse_since(record.timestamp, 0, &time_us) == 0)
        tally->sum += (uint64_t)time_us;
    show_record(&tally->out, &(struct log_style){.json = false}, &record, line);
    show_record(&tally->out, &(struct log_style){.json = true}, &record, line);
    return 0;
}

static void require_printable(const struct buffer *out)
{
    require(strlen(buffer_string(out)) == out->length && text_is_utf8(buffer_string(out)));
    for (const char *byte = buffer_string(out); *byte; byte++)
        require(*byte == '\n' || ((unsigned char)*byte >= ' ' && *byte != 0x7f));
}

int __wrap_print_buffer(struct buffer *out);

int __wrap_print_buffer(struct buffer *out)
{
    require_printable(out);
    buffer_free(out);
    return 0;
}

static void read_every_way(const struct log_files *log)
{
    struct tally forwards = {0};
    struct tally backwards = {0};
    struct error error;
    require(log_files_forwards(log, &(struct log_position){0}, show_line, &forwards, &error) == 0);
    require(log_files_backwards(log, &(struct log_position){0}, show_line, &backwards, &error) ==
            0);
    require(forwards.sum == backwards.sum);
    for (int json = 0; json <= 1; json++) {
        const struct log_query query = {.path = "log", .style.json = json};
        require(logs_verify(log, &query.style, &forwards.out, &error) >= 0);
        require(logs_summarise(log, &query, &error) == 0);
    }
    require_printable(&forwards.out);
    buffer_free(&forwards.out);
    buffer_free(&backwards.out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[] = "log";
    cleanup_fd int fd = memfd_create(name, MFD_CLOEXEC);
    require(fd >= 0 && file_write_all(fd, data, size) == 0);
    void *files[] = {&(struct log_file){.path = name, .fd = fd, .status.size = size}};
    read_every_way(&(struct log_files){.files = {.items = files, .count = 1}});
    return 0;
}
