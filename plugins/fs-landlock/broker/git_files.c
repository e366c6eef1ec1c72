#include "plugins/fs-landlock/broker/git_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "linux/git_formats/index_parse.h"
#include "plugins/fs-landlock/broker/access_check.h"
#include "plugins/fs-landlock/broker/file_operation.h"
#include "plugins/fs-landlock/broker/git_contents.h"
#include "plugins/fs-landlock/broker/notify.h"
#include "plugins/fs-landlock/broker/own_masked_files.h"

enum {
    WRITE_LIMIT = 64
};

/* A file that the sandbox has open for writing. */
struct git_write {
    int parent;
    int memory; /* read-only */
    pid_t process;
    bool is_new;
    char name[NAME_MAX + 1];
};

bool git_file_has_role(const struct path_verdict *verdict, const char *path)
{
    if (verdict->tree->kind != TREE_WRITE)
        return false;
    if (verdict->git_role == GIT_COMMONDIR)
        return path_match("/**/worktrees/*/commondir", path);
    return verdict->git_role == GIT_CONFIG || verdict->git_role == GIT_POINTER;
}

static bool may_have_role(const struct target *target)
{
    static const char *const names[] = {".git", "config", "config.worktree", "commondir", NULL};
    return target->parent >= 0 && !target->wants_directory && text_among(target->name, names) &&
           (target->fd < 0 || S_ISREG(target->status.st_mode));
}

static bool is_own(struct broker *broker, const struct target *target)
{
    return target->fd < 0 || own_masked_has(broker, &target->status, false);
}

static int remove_name(int directory, const char *name)
{
    return (int)result_of(
        file_operation_run((struct file_operation){OPERATION_UNLINK, directory, name}));
}

/* No descriptor and no link of the sandbox's leads to the new inode. */
static int replace_file(struct broker *broker, const struct target *target,
                        const struct buffer *text, mode_t mode, bool stays_own)
{
    char name[32];
    uint64_t number = 0;
    must(getrandom(&number, sizeof number, 0), "get random bytes");
    (void)snprintf(name, sizeof name, "warden-%" PRIx64 ".lock", number);
    cleanup_fd int fd = file_operation_run(
        (struct file_operation){OPERATION_CREATE, target->parent, name, O_WRONLY, S_IRUSR});
    struct file_operation rename = {OPERATION_RENAME,
                                    target->parent,
                                    name,
                                    target->fd < 0 ? RENAME_NOREPLACE : 0,
                                    .other_fd = target->parent,
                                    .other_name = target->name};
    if (fd < 0)
        return -errno;
    (void)fchmod(fd, mode & ACCESSPERMS);
    if (file_write_all(fd, buffer_string(text), text->length) < 0 ||
        file_operation_run(rename) < 0) {
        int cause = errno;
        remove_name(target->parent, name);
        return -cause;
    }
    own_masked_release(broker, &target->status);
    if (stays_own)
        own_masked_add(broker, fd, false);
    return 0;
}

/* The text with the user's home in place of the sandbox's. NULL if there is none. */
static char *with_real_home(const struct path_rules *rules, const char *text)
{
    for (size_t i = 0; i < rules->all.count; i++) {
        const struct path_rule *rule = rules->all.items[i];
        if (rule->kind == TREE_HOME)
            return text_replace(text, rule->path, rule->text);
    }
    return NULL;
}

/* The sandbox can change the links in its HOME, so a remote behind one needs its real path. */
static bool mend_text(struct broker *broker, const char *path, const char *old_text,
                      struct buffer *text)
{
    struct error ignored;
    cleanup_free char *real = with_real_home(&broker->rules, buffer_string(text));
    if (!real || strlen(buffer_string(text)) != text->length || strlen(real) >= GIT_TEXT_LIMIT)
        return false;
    buffer_truncate(text, 0);
    buffer_text(text, real);
    return !text->failed && git_contents_are_harmless(broker, path, old_text, text, &ignored);
}

/* On success, `text` is what may be stored. */
static int check_text(struct broker *broker, pid_t process, const char *path, const char *old_text,
                      struct buffer *text)
{
    struct error refusal;
    if (git_contents_are_harmless(broker, path, old_text, text, &refusal) ||
        mend_text(broker, path, old_text, text))
        return 0;
    report_refusal(process, path, refusal.message, old_text);
    return -EROFS;
}

bool git_file_can_open(struct broker *broker, const struct target *target)
{
    if (!may_have_role(target) || !is_own(broker, target))
        return false;
    struct path_verdict verdict = access_verdict(broker, target->path, S_IFREG);
    return verdict.masking.mask != MASK_NONE && git_file_has_role(&verdict, target->path);
}

/* Only a descriptor that was opened by a name counts as a writer, for a lease. */
static int open_memory_file(const struct buffer *text, int flags, int *reader)
{
    cleanup_fd int memory = memfd_create("git", MFD_CLOEXEC);
    if (memory < 0 || file_write_all(memory, buffer_string(text), text->length) < 0 ||
        (*reader = reopen(memory, O_RDONLY)) < 0)
        return -1;
    return reopen(memory, flags & (O_ACCMODE | O_APPEND));
}

static void forget_write(struct broker *broker, size_t index)
{
    cleanup_free struct git_write *write = list_remove(&broker->git_writes, index);
    close_fd(&write->parent);
    close_fd(&write->memory);
}

long git_file_open(const struct call *call, const struct target *target, int flags, mode_t mode)
{
    struct broker *broker = call->broker;
    struct list *writes = &broker->git_writes;
    cleanup_buffer struct buffer text = {0};
    int result = 0;
    if (writes->count == WRITE_LIMIT)
        return -ENFILE;
    if (target->fd < 0)
        result = replace_file(broker, target, &text, mode, true);
    else if (!(flags & O_TRUNC))
        result = access_read_file(broker, target, GIT_TEXT_LIMIT, &text);
    struct git_write *write = result < 0 ? NULL : list_new(writes, sizeof *write);
    if (!write)
        return result < 0 ? result : -ENOMEM;
    *write = (struct git_write){fcntl(target->parent, F_DUPFD_CLOEXEC, 0), -1, call_process(call),
                                target->fd < 0};
    stpcpy(write->name, target->name);
    cleanup_fd int fd = write->parent < 0 ? -1 : open_memory_file(&text, flags, &write->memory);
    if (fd >= 0)
        return call_return_fd(call, fd, flags & O_CLOEXEC);
    result = -errno;
    forget_write(broker, writes->count - 1);
    return result;
}

/* The directory may have been moved meanwhile, so the place is judged again. */
static void commit(struct broker *broker, const struct git_write *write)
{
    cleanup_target struct target target = TARGET_INIT;
    cleanup_buffer struct buffer text = {0};
    struct error error;
    if (resolve_entry(write->parent, write->name, &target) < 0 || target.fd < 0 ||
        !git_file_can_open(broker, &target))
        return;
    int result = file_read(fd_link(write->memory).text, GIT_TEXT_LIMIT, &text, &error);
    if (result < 0)
        report_refusal(write->process, target.path, "git configuration that is too long", false);
    else if ((result = check_text(broker, write->process, target.path, NULL, &text)) == 0)
        result = replace_file(broker, &target, &text, target.status.st_mode, true);
    if (result < 0 && write->is_new)
        remove_name(target.parent, target.name);
}

/* The kernel refuses a read lease while anyone has the file open for writing. */
static bool is_written(int fd)
{
    struct stat status;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
        return fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
    return errno != EAGAIN && fstat(fd, &status) == 0 && status.st_size > 0;
}

void git_files_commit(struct broker *broker)
{
    for (size_t i = 0; i < broker->git_writes.count;) {
        const struct git_write *write = broker->git_writes.items[i];
        if (!is_written(write->memory)) {
            i++;
            continue;
        }
        commit(broker, write);
        forget_write(broker, i);
    }
}

bool git_file_can_rename(struct broker *broker, const struct target *from, const struct target *to)
{
    if (!S_ISREG(from->status.st_mode) || !may_have_role(to))
        return false;
    struct path_verdict verdict = access_verdict(broker, to->path, S_IFREG);
    return git_file_has_role(&verdict, to->path) &&
           (verdict.git_role == GIT_CONFIG || is_own(broker, to));
}

int git_file_rename(const struct call *call, const struct target *from, const struct target *to)
{
    struct broker *broker = call->broker;
    cleanup_buffer struct buffer old = {0};
    cleanup_buffer struct buffer new = {0};
    bool is_users = !is_own(broker, to);
    int result = access_check(call, from, ACCESS_RENAME_FROM, S_IFREG);
    if (result < 0 || (result = access_read_file(broker, from, GIT_TEXT_LIMIT, &new)) < 0 ||
        (is_users && (result = access_read_file(broker, to, GIT_TEXT_LIMIT, &old)) < 0))
        return result;
    /* A write grant that names it allows anything. */
    if (access_verdict(broker, to->path, S_IFREG).masking.mask != MASK_NONE)
        result = check_text(broker, call_process(call), to->path,
                            is_users ? buffer_string(&old) : NULL, &new);
    if (result < 0 ||
        (result = replace_file(broker, to, &new, from->status.st_mode, !is_users)) < 0)
        return result;
    return remove_name(from->parent, from->name);
}

int git_file_rewrite(const struct call *call, const struct target *file, const char *path)
{
    cleanup_buffer struct buffer text = {0};
    int result = access_read_file(call->broker, file, GIT_TEXT_LIMIT, &text);
    if (result < 0 ||
        (result = check_text(call->broker, call_process(call), path, NULL, &text)) < 0)
        return result;
    return replace_file(call->broker, file, &text, file->status.st_mode, true);
}
