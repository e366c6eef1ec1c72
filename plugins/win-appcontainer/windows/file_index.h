/*
 * The files that carry a lasting entry. It tells the next start which files need no look, and which
 * have left the grants with their entry. It is text:
 *
 *   warden-files 1
 *   VOLUME ID DIGEST    in hexadecimal; the digest covers the path and the time of the last change
 *   VOLUME ID -         one that each start examines: a directory, a protected file, or a new one
 *
 * A line for something in a folder of packages ends with a space and a digest of that folder's
 * path. Such a folder has a line of the first kind too, if the next start may skip it.
 */
#ifndef WIN_APPCONTAINER_WINDOWS_FILE_INDEX_H
#define WIN_APPCONTAINER_WINDOWS_FILE_INDEX_H

#include "plugins/win-appcontainer/windows/acl.h"

#include "lib/base/hashmap.h"

struct file_index {
    struct hashmap lines;
    struct hashmap ids;    /* the "VOLUME ID" of each line */
    struct buffer unsaved; /* the lines that are not on disk yet */
};

struct indexed_file {
    const char *path;
    struct file_stamp stamp;
    size_t folder;   /* how much of the path is a folder of packages above it, or 0 */
    bool is_settled; /* it needs no look while its stamp stays; else only its id is noted */
};

#define cleanup_index __attribute__((cleanup(file_index_free)))

int file_index_load(struct file_index *index, const char *file, struct error *error) MUST_CHECK;
/* Fails when memory runs out. */
int file_index_add(struct file_index *index, const struct indexed_file *file) MUST_CHECK;
/* Whether it has the file in just this state. */
bool file_index_has(const struct file_index *index, const struct indexed_file *file);
/* Whether `earlier` has. If so, the file is added to `index`. */
bool file_index_carry_over(struct file_index *index, const struct file_index *earlier,
                           const struct indexed_file *file);
/* Adds all that `earlier` has in these folders of packages. Fails when memory runs out. */
int file_index_carry_over_folders(struct file_index *index, const struct file_index *earlier,
                                  const struct list *folders) MUST_CHECK;
/* Replaces the file with the unsaved lines. */
int file_index_save(struct file_index *index, const char *file, struct error *error) MUST_CHECK;
/* Adds the unsaved lines to that file. Sets errno. */
int file_index_append(struct file_index *index, int fd) MUST_CHECK;
/*
 * Adds to `paths` where each file is now that `earlier` has and `index` lacks, unless it is
 * deleted. `trees` are paths on the same volumes. It fails for a file that it cannot open, but
 * adds the others first.
 */
int file_index_find_departed(const struct file_index *index, const struct file_index *earlier,
                             const struct list *trees, struct list *paths,
                             struct error *error) MUST_CHECK;
void file_index_free(struct file_index *index);

#endif
