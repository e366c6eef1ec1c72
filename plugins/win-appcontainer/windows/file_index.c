#include "plugins/win-appcontainer/windows/file_index.h"

#include "lib/base/short_hash.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/path.h"

#define INDEX_HEAD "warden-files 1\n"

enum {
    ID_LENGTH = 8 + 1 + 16,
    DIGEST_LENGTH = 32,
    FOLDER_LENGTH = 16,
    LINE_SIZE = ID_LENGTH + 1 + DIGEST_LENGTH + 1 + FOLDER_LENGTH + 1,
    LARGEST_INDEX = 1 << 30
};

static int format_line(char line[LINE_SIZE], const struct indexed_file *file)
{
    char digest[DIGEST_LENGTH + 1] = "-";
    char folder[FOLDER_LENGTH + 1] = "";
    if (file->is_settled) {
        cleanup_free char *state =
            text_format("%lld %s", (long long)file->stamp.changed, file->path);
        if (!state)
            return -1;
        short_hash(state, strlen(state), digest, sizeof digest);
    }
    if (file->folder)
        short_hash(file->path, file->folder, folder, sizeof folder);
    (void)snprintf(line, LINE_SIZE, "%08lx %016llx %s%s%s", file->stamp.volume,
                   (unsigned long long)file->stamp.id, digest, *folder ? " " : "", folder);
    return 0;
}

static int remember(struct file_index *index, const char *line)
{
    char id[ID_LENGTH + 1];
    (void)snprintf(id, sizeof id, "%.*s", ID_LENGTH, line);
    return hashmap_add(&index->ids, id, 0) && hashmap_add(&index->lines, line, 0) ? 0 : -1;
}

static int add_line(struct file_index *index, const char *line)
{
    if (hashmap_find(&index->lines, line))
        return 0;
    buffer_text(&index->unsaved, line);
    buffer_char(&index->unsaved, '\n');
    return index->unsaved.failed ? -1 : remember(index, line);
}

int file_index_load(struct file_index *index, const char *file, struct error *error)
{
    cleanup_buffer struct buffer text = {0};
    if (file_read(file, LARGEST_INDEX, &text, error) < 0)
        return -1;
    if (!text_after(buffer_string(&text), INDEX_HEAD) || strlen(text.data) != text.length)
        return error_set(error, "%s is damaged, or another version of Warden wrote it", file);
    char *end = NULL;
    for (char *line = text.data + strlen(INDEX_HEAD); (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (end - line < ID_LENGTH + 2 || strspn(line, "0123456789abcdef ") <= ID_LENGTH)
            return error_set(error, "%s is damaged", file);
        if (remember(index, line) < 0)
            return error_memory(error);
    }
    return 0;
}

int file_index_add(struct file_index *index, const struct indexed_file *file)
{
    char line[LINE_SIZE];
    return format_line(line, file) < 0 ? -1 : add_line(index, line);
}

bool file_index_has(const struct file_index *index, const struct indexed_file *file)
{
    char line[LINE_SIZE];
    return format_line(line, file) == 0 && hashmap_find(&index->lines, line);
}

bool file_index_carry_over(struct file_index *index, const struct file_index *earlier,
                           const struct indexed_file *file)
{
    char line[LINE_SIZE];
    return format_line(line, file) == 0 && hashmap_find(&earlier->lines, line) &&
           add_line(index, line) == 0;
}

int file_index_carry_over_folders(struct file_index *index, const struct file_index *earlier,
                                  const struct list *folders)
{
    cleanup_hashmap struct hashmap digests = {0};
    for (const char *const *folder = list_strings(folders); *folder; folder++) {
        char digest[FOLDER_LENGTH + 1];
        short_hash(*folder, strlen(*folder), digest, sizeof digest);
        if (!hashmap_add(&digests, digest, 0))
            return -1;
    }
    for (size_t i = 0; i < hashmap_count(&earlier->lines); i++) {
        const char *line = hashmap_key(&earlier->lines, i);
        const char *space = strchr(line + ID_LENGTH + 1, ' ');
        if (space && hashmap_find(&digests, space + 1) && add_line(index, line) < 0)
            return -1;
    }
    return 0;
}

int file_index_save(struct file_index *index, const char *file, struct error *error)
{
    cleanup_free char *text = text_format(INDEX_HEAD "%s", buffer_string(&index->unsaved));
    buffer_free(&index->unsaved);
    return text ? file_replace(file, text, strlen(text), error) : error_memory(error);
}

int file_index_append(struct file_index *index, int fd)
{
    int result = file_write_all(fd, buffer_string(&index->unsaved), index->unsaved.length);
    buffer_truncate(&index->unsaved, 0);
    return result;
}

/* The path, or the nearest directory above it that still exists. */
static HANDLE open_nearest(const char *start)
{
    cleanup_free char *path = strdup(start);
    while (path) {
        HANDLE file = win_open(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
        if (file || path_is_root(path))
            return file;
        cleanup_free char *child = path;
        path = path_parent(child);
    }
    return NULL;
}

static HANDLE open_by_id(HANDLE on_volume, uint64_t id)
{
    FILE_ID_DESCRIPTOR wanted = {sizeof wanted, FileIdType, .FileId.QuadPart = (LONGLONG)id};
    HANDLE file = OpenFileById(on_volume, &wanted, FILE_READ_ATTRIBUTES, WIN_SHARE_ALL, NULL,
                               FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

/* A drive that finds nothing by its id would make every file look deleted. */
static bool opens_by_id(HANDLE file, const BY_HANDLE_FILE_INFORMATION *found)
{
    cleanup_handle HANDLE again =
        open_by_id(file, (uint64_t)found->nFileIndexHigh << 32 | found->nFileIndexLow);
    return again != NULL;
}

static HANDLE open_on_volume(const struct list *trees, DWORD volume)
{
    for (size_t i = 0; i < trees->count; i++) {
        BY_HANDLE_FILE_INFORMATION found;
        cleanup_handle HANDLE file = open_nearest(trees->items[i]);
        if (file && GetFileInformationByHandle(file, &found) &&
            found.dwVolumeSerialNumber == volume && opens_by_id(file, &found))
            return steal(&file);
    }
    return NULL;
}

static int add_path(HANDLE on_volume, uint64_t id, struct list *paths, struct error *error)
{
    cleanup_handle HANDLE file = open_by_id(on_volume, id);
    /* NTFS calls the id of a deleted file invalid. One that is denied may still exist. */
    DWORD cause = GetLastError();
    if (!file && (cause == ERROR_INVALID_PARAMETER || cause == ERROR_FILE_NOT_FOUND ||
                  cause == ERROR_DELETE_PENDING))
        return 0;
    if (!file || list_give(paths, win_handle_path(file)) < 0)
        return error_win(error, "cannot find a file that has left the grants");
    return 0;
}

int file_index_find_departed(const struct file_index *index, const struct file_index *earlier,
                             const struct list *trees, struct list *paths, struct error *error)
{
    cleanup_handle HANDLE on_volume = NULL;
    DWORD current = 0;
    int result = 0;
    for (size_t i = 0; i < hashmap_count(&earlier->ids); i++) {
        const char *key = hashmap_key(&earlier->ids, i);
        if (hashmap_find(&index->ids, key))
            continue;
        char *id = NULL;
        DWORD volume = strtoul(key, &id, 16);
        if (!on_volume || volume != current) {
            win_close(&on_volume);
            on_volume = open_on_volume(trees, current = volume);
        }
        if (!on_volume)
            return error_set(error, "cannot search the drive of a file that has left the grants");
        result |= add_path(on_volume, strtoull(id, NULL, 16), paths, error);
    }
    return result;
}

void file_index_free(struct file_index *index)
{
    hashmap_free(&index->lines);
    hashmap_free(&index->ids);
    buffer_free(&index->unsaved);
}
