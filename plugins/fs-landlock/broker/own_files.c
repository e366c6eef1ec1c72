#include "plugins/fs-landlock/broker/own_files.h"

#include <fcntl.h>

#include "lib/base/text.h"
#include "lib/os/path.h"
#include "plugins/fs-landlock/broker/leftovers.h"

enum {
    SWEEP_STEP = 1024
};

struct own_file {
    bool is_held;
    int fd;
    dev_t device;
    ino_t inode;
};

static void release(struct own_file *file)
{
    if (file->is_held)
        close(file->fd);
    file->is_held = false;
}

static bool is_linked(const struct own_file *file)
{
    struct stat status;
    return file->is_held && fstat(file->fd, &status) == 0 && status.st_nlink > 0;
}

static bool is_same(const struct own_file *file, const struct stat *status)
{
    return file->device == status->st_dev && file->inode == status->st_ino;
}

static bool is_at(const struct own_file *file, const char *path)
{
    struct stat status;
    return file && lstat(path, &status) == 0 && is_same(file, &status) && is_linked(file);
}

static bool keep_if_there(void *unused, const char *path, void *file)
{
    (void)unused;
    if (is_at(file, path))
        return true;
    release(file);
    return false;
}

void own_files_add(struct broker *broker, const char *path)
{
    struct stat status;
    if (hashmap_count(&broker->own_files) % SWEEP_STEP == SWEEP_STEP - 1)
        hashmap_retain(&broker->own_files, keep_if_there, NULL);
    cleanup_fd int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct own_file *file = hashmap_add(&broker->own_files, path, sizeof *file);
    if (fd < 0 || !file || fstat(fd, &status) < 0)
        return;
    release(file);
    *file = (struct own_file){true, steal_fd(&fd), status.st_dev, status.st_ino};
}

void own_files_release(struct broker *broker, const char *path)
{
    struct own_file *file = hashmap_find(&broker->own_files, path);
    if (file && !is_at(file, path))
        release(file);
}

bool own_files_has(const struct broker *broker, const struct target *target)
{
    const struct own_file *file = hashmap_find(&broker->own_files, target->path);
    if (!file || !is_same(file, &target->status))
        return false;
    /* A terminal's inode number is reused at once, even while the old one is held. */
    return is_linked(file) || (target->is_deleted && S_ISREG(target->status.st_mode));
}

bool own_files_has_entry(const struct broker *broker, const char *directory, const char *path)
{
    char entry[PATH_MAX];
    size_t length = strlen(directory) + 1;
    length += strcspn(path + length, "/");
    (void)snprintf(entry, sizeof entry, "%.*s", (int)length, path);
    return is_at(hashmap_find(&broker->own_files, entry), entry);
}

void own_files_remove(struct broker *broker)
{
    for (size_t i = 0; i < hashmap_count(&broker->own_files); i++) {
        const char *path = hashmap_key(&broker->own_files, i);
        if (path_rules_tree(&broker->rules, path)->kind == TREE_SHARED &&
            is_at(hashmap_value(&broker->own_files, i), path))
            leftovers_remove(path);
    }
    if (broker->run_directory)
        leftovers_remove_own_run(broker->run_directory);
}
