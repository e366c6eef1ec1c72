#include "cli/commands/logs/last_runs.h"

#include "lib/audit/hash_chain.h"
#include "lib/base/text.h"

enum {
    HEAD_SIZE = 320
};

struct run_search {
    struct last_runs *runs;
    const struct log_filter *filter;
    struct log_position current;
};

/* The first members of a line, read without a JSON parser. */
struct head {
    char text[HEAD_SIZE];
    const char *server;
    const char *run;
    const char *seq; /* with the rest of the text */
};

/* Ends the text before `mark`, and returns what follows it. NULL if there is none. */
static char *cut_at(char *text, const char *mark)
{
    char *found = text ? strstr(text, mark) : NULL;
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(mark);
}

/* Warden's own lines have the server and the run between the time and `seq`. False for others. */
static bool read_head(const struct line *line, struct head *head)
{
    size_t length = line->length < HEAD_SIZE ? line->length : HEAD_SIZE - 1;
    memcpy(head->text, line->text, length);
    head->text[length] = '\0';
    char *server = hash_chain_starts_record(line) ? cut_at(head->text, "\",\"server\":\"") : NULL;
    char *run = cut_at(server, "\",\"run\":\"");
    head->server = server;
    head->run = run;
    head->seq = cut_at(run, "\",\"seq\":");
    return head->seq && !strpbrk(server, "\\\"") && !strpbrk(run, "\\\"");
}

/* Whether the server's last run is known, or not wanted. */
static bool is_decided(const struct run_search *search, const char *server)
{
    return hashmap_find(&search->runs->servers, server) ||
           (search->filter->server && !text_equal(server, search->filter->server));
}

/* 1 if the record is of its server's last run, 0 if not, or -1. */
static int classify(struct run_search *search, const struct log_record *record)
{
    struct last_runs *runs = search->runs;
    if (!log_filter_passes(search->filter, record))
        return 0;
    if (hashmap_find(&runs->servers, record->server))
        return hashmap_find(&runs->ids, record->run) != NULL;
    return hashmap_add(&runs->servers, record->server, 0) && hashmap_add(&runs->ids, record->run, 0)
               ? 1
               : -1;
}

static int visit(void *context, const struct log_file *file, const struct line *line,
                 struct error *error)
{
    (void)file;
    struct run_search *search = context;
    struct last_runs *runs = search->runs;
    cleanup_log_record struct log_record record = {0};
    struct head head;
    bool has_head = read_head(line, &head);
    int is_last = 0;
    if (has_head && is_decided(search, head.server)) {
        is_last = hashmap_find(&runs->ids, head.run) != NULL;
    } else {
        int found = log_record_parse(&record, line, error);
        if (found <= 0)
            return found;
        /* A newer record is kept in view, so that it is counted. */
        is_last = record.is_newer ? 1 : classify(search, &record);
    }
    if (is_last < 0)
        return error_memory(error);
    if (is_last)
        runs->start = search->current;
    /* With one server, the search ends at its run's first record. */
    return is_last && search->filter->server && has_head && text_after(head.seq, "1,");
}

int last_runs_find(struct last_runs *runs, const struct log_files *log,
                   const struct log_filter *filter, struct error *error)
{
    struct run_search search = {runs, filter};
    return log_files_backwards(log, &search.current, visit, &search, error);
}

bool last_runs_may_have(const struct last_runs *runs, const struct line *line)
{
    struct head head;
    return !read_head(line, &head) || hashmap_find(&runs->ids, head.run);
}

void last_runs_free(struct last_runs *runs)
{
    hashmap_free(&runs->servers);
    hashmap_free(&runs->ids);
}
