#include "cli/textfile.h"

#include "lib/file.h"
#include "lib/os.h"
#include "lib/path.h"
#include "lib/text.h"

struct encoding {
    const char *mark;
    bool wide;
    size_t high; /* which byte of a UTF-16 unit is the high one */
};

static const struct encoding encodings[] = {
    {"\xef\xbb\xbf", false, 0},
    {"\xff\xfe", true, 1},
    {"\xfe\xff", true, 0},
    {"", false, 0},
    /* UTF-16 without a mark shows by the zero byte in its first character. */
    {"", true, 1},
    {"", true, 0},
};

static bool is_encoded_in(const struct buffer *bytes, const struct encoding *encoding)
{
    const char *start = buffer_string(bytes);
    if (*encoding->mark)
        return text_after(start, encoding->mark) != NULL;
    bool wide = bytes->length >= 2 && !start[0] != !start[1];
    return wide == encoding->wide && (!wide || !start[encoding->high]);
}

static uint32_t read_unit(const struct encoding *encoding, const char *bytes)
{
    return (uint32_t)(unsigned char)bytes[encoding->high] << 8 |
           (unsigned char)bytes[!encoding->high];
}

static bool is_surrogate(uint32_t unit, uint32_t half)
{
    return (unit & ~0x3ffu) == half;
}

void buffer_code_point(struct buffer *out, uint32_t c)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    buffer_char(out, (char)(leads[more] | c >> 6 * more));
    while (more-- > 0)
        buffer_char(out, (char)(0x80 | (c >> 6 * more & 0x3f)));
}

uint32_t join_surrogates(uint32_t high, uint32_t low)
{
    if (!is_surrogate(high, 0xd800) || !is_surrogate(low, 0xdc00))
        return 0;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

static void narrow(const struct encoding *encoding, const char *bytes, size_t length,
                   struct buffer *out)
{
    for (size_t i = 0; i + 2 <= length; i += 2) {
        uint32_t unit = read_unit(encoding, bytes + i);
        uint32_t pair =
            i + 4 <= length ? join_surrogates(unit, read_unit(encoding, bytes + i + 2)) : 0;
        buffer_code_point(out, pair ? pair : unit);
        i += pair ? 2 : 0;
    }
}

int textfile_decode(struct textfile *file, struct error *error)
{
    const char *bytes = buffer_string(&file->bytes);
    const struct encoding *encoding = encodings;
    while (!is_encoded_in(&file->bytes, encoding))
        encoding++;
    size_t mark = strlen(encoding->mark);
    size_t length = file->bytes.length - mark;
    struct buffer text = {0};
    if (encoding->wide)
        narrow(encoding, bytes + mark, length, &text);
    else
        buffer_add(&text, bytes + mark, length);
    size_t decoded = text.length;
    file->encoding = encoding;
    file->text = buffer_finish(&text);
    if (!file->text)
        return error_memory(error);
    if (strlen(file->text) != decoded ||
        (encoding->wide && (length % 2 || !text_is_utf8(file->text))))
        return error_set(error, "%s is not text; save it as UTF-8", file->path);
    return 0;
}

int textfile_read(struct textfile *file, const char *path, size_t limit, struct error *error)
{
    struct os_status status;
    file->path = strdup(path);
    if (!file->path)
        return error_memory(error);
    if (os_stat(path, &status) < 0)
        return error_errno(error, "cannot open %s", path);
    if (status.kind != OS_FILE)
        return error_set(error, "%s is not a regular file", path);
    if (file_read(path, limit, &file->bytes, error) < 0)
        return -1;
    return textfile_decode(file, error);
}

static void add_unit(const struct encoding *encoding, uint32_t unit, struct buffer *out)
{
    char bytes[2];
    bytes[encoding->high] = (char)(unit >> 8);
    bytes[!encoding->high] = (char)unit;
    buffer_add(out, bytes, sizeof bytes);
}

void textfile_encode(const struct textfile *file, const char *text, struct buffer *out)
{
    buffer_text(out, file->encoding->mark);
    if (!file->encoding->wide) {
        buffer_text(out, text);
        return;
    }
    while (*text) {
        uint32_t c = 0;
        size_t length = text_decode(text, &c);
        if (c >= 0x10000)
            add_unit(file->encoding, 0xd800 | (c - 0x10000) >> 10, out);
        add_unit(file->encoding, c >= 0x10000 ? 0xdc00 | (c & 0x3ff) : c, out);
        text += length ? length : 1;
    }
}

/*
 * Keeps two Wardens apart: the one that waited finds that the file has changed. The directory is
 * locked, since Windows cannot replace a file that is open. Where a directory cannot be locked,
 * that comparison is all there is.
 */
static int lock_directory(const char *path)
{
    cleanup_free char *real = os_real_path(path);
    cleanup_free char *directory = real ? path_parent(real) : NULL;
    cleanup_fd int fd = directory ? os_open(directory, OS_READ) : -1;
    return fd >= 0 && os_lock(fd) == 0 ? steal_fd(&fd) : -1;
}

int textfile_write(const struct textfile *file, const char *text, struct error *error)
{
    cleanup_buffer struct buffer bytes = {0};
    textfile_encode(file, text, &bytes);
    if (bytes.failed)
        return error_memory(error);
    cleanup_fd __attribute__((unused)) int lock = lock_directory(file->path);
    return file_update(file->path, &file->bytes, buffer_string(&bytes), bytes.length, error);
}

void textfile_free(struct textfile *file)
{
    free_pointer(&file->path);
    free_pointer(&file->text);
    buffer_free(&file->bytes);
}

struct edit {
    size_t start;
    size_t end;
    char text[];
};

void edits_add(struct edits *edits, size_t start, size_t end, const char *format, ...)
{
    cleanup_buffer struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    struct edit *edit = text.failed ? NULL : list_new(&edits->list, sizeof *edit + text.length + 1);
    if (!edit) {
        edits->failed = true;
        return;
    }
    edit->start = start;
    edit->end = end;
    memcpy(edit->text, buffer_string(&text), text.length);
    void **items = edits->list.items;
    size_t i = edits->list.count - 1;
    for (; i > 0 && ((struct edit *)items[i - 1])->start > start; i--)
        items[i] = items[i - 1];
    items[i] = edit;
}

void edits_remove(struct edits *edits, size_t start, size_t end)
{
    edits_add(edits, start, end, "%s", "");
}

char *edits_apply(const struct edits *edits, const char *text)
{
    struct buffer out = {.failed = edits->failed};
    size_t copied = 0;
    for (size_t i = 0; i < edits->list.count && !out.failed; i++) {
        const struct edit *edit = edits->list.items[i];
        out.failed = edit->start < copied;
        buffer_add(&out, text + copied, edit->start - copied);
        buffer_text(&out, edit->text);
        copied = edit->end;
    }
    buffer_text(&out, text + copied);
    return buffer_finish(&out);
}

void edits_free(struct edits *edits)
{
    list_free(&edits->list);
}

const char *line_break(const char *text)
{
    const char *end = text + line_end(text, 0);
    return *end != '\r' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
}

size_t line_start(const char *text, size_t offset)
{
    while (offset > 0 && text[offset - 1] != '\n' && text[offset - 1] != '\r')
        offset--;
    return offset;
}

size_t line_end(const char *text, size_t offset)
{
    return offset + strcspn(text + offset, "\r\n");
}

bool line_starts_at(const char *text, size_t offset)
{
    size_t start = line_start(text, offset);
    return start + strspn(text + start, " \t") >= offset;
}
