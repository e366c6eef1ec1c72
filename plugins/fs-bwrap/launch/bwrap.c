#include "plugins/fs-bwrap/launch/bwrap.h"

#include "lib/file.h"
#include "lib/os.h"
#include "lib/text.h"

#define INSTALL_HINT                                                                    \
    "install it with `apt install bubblewrap`, `dnf install bubblewrap` or `pacman -S " \
    "bubblewrap`"

static const char *const places[] = {
    WARDEN_BWRAP,
    "/usr/bin/bwrap",
    "/usr/local/bin/bwrap",
    "/bin/bwrap",
    "/run/current-system/sw/bin/bwrap",
};

/* Every namespace but the network's, which is private already. */
static const char *const isolation[] = {
    "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
    "--as-pid-1", "--cap-drop", "ALL",
    /* A name that tells nothing about the machine, and always resolves. */
    "--hostname", "localhost"};

static bool mentions(const struct buffer *program, const char *option)
{
    return memmem(buffer_string(program), program->length, option, strlen(option));
}

static void read_version(struct bwrap *bwrap, const struct buffer *program)
{
    static const char banner[] = "bubblewrap 0.";
    const char *found = memmem(buffer_string(program), program->length, banner, strlen(banner));
    const char *text = found ? found : "bubblewrap";
    (void)snprintf(bwrap->version, sizeof bwrap->version, "%.*s", (int)strcspn(text, "\n"), text);
}

/* Reading the program's strings takes a fiftieth of the time that running `bwrap --help` does. */
static int inspect(struct bwrap *bwrap, struct error *error)
{
    cleanup_buffer struct buffer program = {0};
    if (os_check_trusted(bwrap->path, error) < 0)
        return error_wrap(error, "cannot trust bubblewrap");
    if (file_read(bwrap->path, 16 << 20, &program, error) < 0)
        return -1;
    read_version(bwrap, &program);
    if (!mentions(&program, "--perms"))
        return error_set(error, "%s (%s) is too old: Warden needs 0.5 or later; " INSTALL_HINT,
                         bwrap->path, bwrap->version);
    bwrap->has_bind_fd = mentions(&program, "--ro-bind-fd");
    bwrap->has_disable_userns = mentions(&program, "--disable-userns");
    bwrap->has_size = mentions(&program, "--size");
    return 0;
}

int bwrap_find(struct bwrap *bwrap, struct error *error)
{
    for (size_t i = 0; i < COUNT(places); i++) {
        if (access(places[i], X_OK) < 0)
            continue;
        if (!(bwrap->path = os_real_path(places[i])))
            return error_errno(error, "cannot examine %s", places[i]);
        return inspect(bwrap, error);
    }
    return error_set(error,
                     "bubblewrap (bwrap) is not in /usr/bin or /usr/local/bin; " INSTALL_HINT);
}

static void add(struct buffer *options, const char *word)
{
    buffer_add(options, word, strlen(word) + 1);
}

static void add_number(struct buffer *options, const char *option, const char *prefix,
                       uint64_t number)
{
    add(options, option);
    buffer_printf(options, "%s%ju", prefix, (uintmax_t)number);
    buffer_char(options, '\0');
}

/* By a path in /proc, bubblewrap looks the source up again; the launch checks what it found. */
static void add_bind(const struct bwrap *bwrap, const struct view_mount *step,
                     struct buffer *options)
{
    uint64_t fd = (uint64_t)step->fd;
    if (step->form == FORM_DEVICE)
        add_number(options, "--dev-bind", "/proc/self/fd/", fd);
    else if (bwrap->has_bind_fd)
        add_number(options, step->writable ? "--bind-fd" : "--ro-bind-fd", "", fd);
    else
        add_number(options, step->writable ? "--bind" : "--ro-bind", "/proc/self/fd/", fd);
}

static void add_step(const struct bwrap *bwrap, const struct view *view,
                     const struct view_mount *step, uint64_t tmpfs_bytes, struct buffer *options)
{
    static const char *const plain[] = {
        [FORM_TMPFS] = "--tmpfs",  [FORM_DEV] = "--tmpfs",     [FORM_PROC] = "--proc",
        [FORM_LINK] = "--symlink", [FORM_DIRECTORY] = "--dir",
    };
    const struct view_mount *outer = view_above(view, step->path);
    if (step->form == FORM_BIND || step->form == FORM_DEVICE) {
        add_bind(bwrap, step, options);
    } else if (step->form == FORM_COPY) {
        add_number(options, "--ro-bind-data", "", (uint64_t)step->fd);
    } else if (step->form != FORM_TMPFS && outer && outer->kind == MOUNT_PRIVATE) {
        return; /* `prepare` has made it, without following what the server left there */
    } else {
        if (step->form == FORM_TMPFS && tmpfs_bytes && bwrap->has_size)
            add_number(options, "--size", "", tmpfs_bytes);
        add(options, plain[step->form]);
        if (step->form == FORM_LINK)
            add(options, step->source);
    }
    add(options, step->path);
}

void bwrap_options(const struct bwrap *bwrap, const struct view *view, uint64_t tmpfs_bytes,
                   struct buffer *options)
{
    for (size_t i = 0; i < COUNT(isolation); i++)
        add(options, isolation[i]);
    if (bwrap->has_disable_userns)
        add(options, "--disable-userns");
    for (size_t i = 0; i < view->steps.count; i++) {
        const struct view_mount *step = view->steps.items[i];
        if (!step->is_fitting)
            add_step(bwrap, view, step, tmpfs_bytes, options);
    }
}
