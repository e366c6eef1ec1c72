/* `warden logs`: the records themselves, with --tail and --follow. */
#include "cli/audit_log/log_search.h"
#include "cli/commands/logs/calls.h"
#include "cli/commands/logs/logs.h"
#include "cli/common/output.h"
#include "core/base/report.h"

enum {
    MEASURED_LINES = 200,
    FOLLOW_MILLISECONDS = 200
};

struct listing {
    const struct log_query *query;
    struct log_style style;
    struct buffer out;
    /* While reading backwards: */
    uint64_t wanted;
    const struct log_file *first_file; /* with --since, where to stop */
    uint64_t first_offset;
    /* While printing: */
    struct log_filter filter;
    struct call_listing *calls; /* NULL without --calls */
    size_t skipped;
    size_t newer;
    int status;
};

/* Looks back for the start of the tail. Without --tail it only sizes the columns. */
static int measure_line(void *context, const struct log_file *file, const struct line *line,
                        struct error *error)
{
    struct listing *listing = context;
    cleanup_log_record struct log_record record = {0};
    int found = log_record_parse(&record, line, error);
    if (found < 0)
        return -1;
    bool passes = found && log_filter_passes(&listing->query->filter, &record);
    if (passes)
        show_widen_columns(&listing->style, &record);
    if (file == listing->first_file && line->start <= listing->first_offset)
        return 1;
    return (passes || !listing->query->has_tail) && --listing->wanted == 0;
}

static int find_start(struct listing *listing, const struct log_files *log,
                      struct log_position *position, struct error *error)
{
    const struct log_query *query = listing->query;
    listing->wanted = query->has_tail ? query->tail : MEASURED_LINES;
    if (listing->wanted == 0 && log->files.count > 0) {
        const struct log_file *newest = log->files.items[log->files.count - 1];
        *position = (struct log_position){log->files.count - 1, newest->status.size};
        return 0;
    }
    if (query->filter.has_since && log->files.count > 0) {
        if (log_seek_time(log, query->filter.since, position, error) < 0)
            return -1;
        listing->first_file = log->files.items[position->file];
        listing->first_offset = position->offset;
    }
    struct log_position unused;
    return log_files_backwards(log, query->has_tail ? position : &unused, measure_line, listing,
                               error);
}

static int print_line(void *context, const struct log_file *file, const struct line *line,
                      struct error *error)
{
    (void)file;
    struct listing *listing = context;
    cleanup_log_record struct log_record record = {0};
    int found = log_record_parse(&record, line, error);
    if (found < 0)
        return -1;
    /* Whoever writes after a torn line first ends it, which a follower sees as an empty line. */
    listing->skipped += !found && line->end - line->start > line->ended;
    listing->newer += record.is_newer;
    bool passes = found && log_filter_passes(&listing->filter, &record);
    if (passes && listing->calls)
        calls_show(listing->calls, &listing->out, &listing->style, &record, line);
    else if (passes)
        show_record(&listing->out, &listing->style, &record, line);
    if (listing->out.length >= OUTPUT_STEP || listing->out.failed)
        listing->status = print_buffer(&listing->out);
    return listing->status != 0;
}

static int print_from(struct listing *listing, const struct log_files *log,
                      struct log_position *position, struct error *error)
{
    int result = log_files_forwards(log, position, print_line, listing, error);
    if (listing->calls && !listing->query->follow)
        calls_show_waiting(listing->calls, &listing->out, NULL);
    listing->status |= print_buffer(&listing->out);
    if (listing->skipped > 0)
        print_stderr("skipped %zu torn or damaged line%s; `warden logs --verify` says more",
                     listing->skipped, listing->skipped == 1 ? "" : "s");
    log_warn_of_newer(listing->newer);
    listing->skipped = listing->newer = 0;
    return result;
}

static bool has_file(const struct log_files *log, const struct log_file *file)
{
    for (size_t i = 0; i < log->files.count; i++)
        if (log_file_is(log->files.items[i], &file->status))
            return true;
    return false;
}

/* Where in `log` to resume after having read `old`, and its file `last` up to `offset`. */
static struct log_position find_resume_position(const struct log_files *log,
                                                const struct log_files *old,
                                                const struct log_file *last, uint64_t offset)
{
    size_t newer = log->files.count;
    for (size_t i = log->files.count; last && i-- > 0;) {
        const struct log_file *file = log->files.items[i];
        if (log_file_is(last, &file->status))
            return (struct log_position){i, offset <= file->status.size ? offset : 0};
        /* Before Linux 6.13, files that are written within a few milliseconds have one time. */
        if (file->status.modified >= last->status.modified && !has_file(old, file))
            newer = i;
    }
    return (struct log_position){.file = last ? newer : 0};
}

/* The old files stay open meanwhile, so that a new one cannot reuse an inode number. */
static int print_appended(struct listing *listing, struct log_files *log,
                          struct log_position *position, struct error *error)
{
    const struct log_file *last = log->files.count ? log->files.items[position->file] : NULL;
    struct os_status now;
    if (last && os_stat(listing->query->path, &now) == 0 && log_file_is(last, &now) &&
        now.size == last->status.size)
        return 0;
    cleanup_log_files struct log_files other = {0};
    if (log_files_open(&other, listing->query->path, error) < 0)
        return -1;
    struct log_position next = find_resume_position(&other, log, last, position->offset);
    if (next.file == other.files.count)
        return 0;
    struct log_files old = *log;
    *log = other;
    other = old;
    *position = next;
    return print_from(listing, log, position, error);
}

int logs_list(struct log_files *log, const struct log_query *query, struct error *error)
{
    cleanup_call_listing struct call_listing calls = {.only_denied = query->filter.denied};
    struct listing listing = {.query = query, .style = query->style, .filter = query->filter};
    if (query->calls) {
        listing.calls = &calls;
        listing.filter.denied = false; /* a call that was allowed can have denials */
    }
    struct log_position position = {0};
    if (find_start(&listing, log, &position, error) < 0 ||
        print_from(&listing, log, &position, error) < 0)
        return -1;
    while (query->follow && listing.status == 0) {
        os_sleep(FOLLOW_MILLISECONDS);
        if (print_appended(&listing, log, &position, error) < 0)
            return -1;
    }
    return listing.status;
}
