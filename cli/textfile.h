/* A file that people wrote and that Warden changes in place, keeping every other byte. */
#ifndef CLI_TEXTFILE_H
#define CLI_TEXTFILE_H

#include "lib/buffer.h"
#include "lib/error.h"
#include "lib/list.h"

struct encoding;

struct textfile {
    char *path;
    struct buffer bytes; /* as they were read */
    char *text;          /* the same in UTF-8, without a byte order mark */
    const struct encoding *encoding;
};

#define cleanup_textfile __attribute__((cleanup(textfile_free)))

/* Reads a regular file of at most `limit` bytes. */
int textfile_read(struct textfile *file, const char *path, size_t limit,
                  struct error *error) MUST_CHECK;
/* Fills in `text` and `encoding` from `bytes`. */
int textfile_decode(struct textfile *file, struct error *error) MUST_CHECK;
/* Appends UTF-8 text in the file's encoding, with its byte order mark. */
void textfile_encode(const struct textfile *file, const char *text, struct buffer *out);
/* Replaces the file in one step. Fails with EAGAIN if it no longer holds what was read. */
int textfile_write(const struct textfile *file, const char *text, struct error *error) MUST_CHECK;
void textfile_free(struct textfile *file);

/* Changes to a text, by offsets into the original. A failure sticks. Zero is no change. */
struct edits {
    struct list list;
    bool failed;
};

#define cleanup_edits __attribute__((cleanup(edits_free)))

/* Replaces the bytes from `start` up to `end`. Insertions at one offset keep their order. */
void edits_add(struct edits *edits, size_t start, size_t end, const char *format, ...)
    PRINTF_LIKE(4, 5);
void edits_remove(struct edits *edits, size_t start, size_t end);
/* The changed text. NULL if memory ran out or two edits overlap. */
char *edits_apply(const struct edits *edits, const char *text) MUST_CHECK;
void edits_free(struct edits *edits);

/* The line end that the text uses. */
const char *line_break(const char *text);
/* Where the line that holds `offset` starts, and where it ends before its line end. */
size_t line_start(const char *text, size_t offset);
size_t line_end(const char *text, size_t offset);
/* Whether only blanks come before `offset` on its line. */
bool line_starts_at(const char *text, size_t offset);

#endif
