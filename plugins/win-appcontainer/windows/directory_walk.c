#include "plugins/win-appcontainer/windows/directory_walk.h"

#include "lib/base/list.h"
#include "lib/base/text.h"
#include "lib/base/utf16.h"
#include "lib/os/path.h"

enum {
    LISTING_BYTES = 64 * 1024
};

static int add_child(const struct walk *walk, struct list *pending, const char *directory,
                     DWORD volume, const FILE_ID_BOTH_DIR_INFO *entry)
{
    cleanup_buffer struct buffer name = {0};
    utf16_decode(&name, entry->FileName, entry->FileNameLength / sizeof(wchar_t));
    if (text_among(buffer_string(&name), (const char *[]){".", "..", NULL}))
        return 0;
    cleanup_free char *path = name.failed ? NULL : path_join(directory, buffer_string(&name));
    struct file_stamp stamp = {volume, (uint64_t)entry->FileId.QuadPart,
                               entry->ChangeTime.QuadPart};
    if (path && walk->is_unchanged && !(entry->FileAttributes & FILE_ATTRIBUTE_DIRECTORY) &&
        walk->is_unchanged(walk->context, path, &stamp))
        return 0;
    return list_give(pending, steal(&path));
}

static int add_children(const struct walk *walk, struct list *pending, const char *path,
                        DWORD volume, struct error *error)
{
    cleanup_free char *listing = malloc(LISTING_BYTES);
    if (!listing)
        return error_memory(error);
    cleanup_handle HANDLE directory =
        win_open(path, FILE_LIST_DIRECTORY, FILE_FLAG_OPEN_REPARSE_POINT);
    /* What the user cannot list gets no entry, so the container cannot open it either. */
    if (!directory)
        return errno == ENOENT || (errno == EACCES && !walk->is_strict)
                   ? 0
                   : error_win(error, "cannot list %s", path);
    while (GetFileInformationByHandleEx(directory, FileIdBothDirectoryInfo, listing, LISTING_BYTES))
        for (const char *next = listing; next;) {
            const FILE_ID_BOTH_DIR_INFO *entry = (const FILE_ID_BOTH_DIR_INFO *)next;
            if (add_child(walk, pending, path, volume, entry) < 0)
                return error_memory(error);
            next = entry->NextEntryOffset ? next + entry->NextEntryOffset : NULL;
        }
    /* The second is the answer for a directory that has just been removed. */
    return GetLastError() == ERROR_NO_MORE_FILES || GetLastError() == ERROR_FILE_NOT_FOUND
               ? 0
               : error_win(error, "cannot list %s", path);
}

static int visit(const struct walk *walk, const char *path, struct list *pending,
                 struct error *error)
{
    cleanup_object struct file_object object = {0};
    if (file_object_open(&object, path) < 0) {
        if ((errno == EACCES || errno == EBUSY) && !walk->is_strict)
            return walk->visit(walk->context, path, NULL, error);
        return errno == ENOENT ? 0 : error_win(error, "cannot examine %s", path);
    }
    int result = walk->visit(walk->context, path, &object, error);
    if (result != 0 || !object.is_directory || walk->shallow)
        return result;
    return add_children(walk, pending, path, object.stamp.volume, error);
}

/* No recursion: the sandbox chooses how deep its trees are. */
int walk_tree(const struct walk *walk, const char *root, struct error *error)
{
    cleanup_list struct list pending = {0};
    if (list_add_text(&pending, root) < 0)
        return error_memory(error);
    while (pending.count > 0) {
        cleanup_free char *path = list_remove(&pending, pending.count - 1);
        if (visit(walk, path, &pending, error) < 0)
            return -1;
    }
    return 0;
}
