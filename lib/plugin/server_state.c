#include "lib/plugin/server_state.h"

#include <sodium.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/plugin/plugin_support.h"
#include "lib/plugin/server_script.h"

/* The layout below a server's directory. */
#define FORMAT "v1"
/* Holds server_script(). A directory without it dates from before the hash covered the script. */
#define SCRIPT_FILE "script.v1"

/* With its NUL, so that no two lists of texts give the same bytes. */
static void hash_text(crypto_hash_sha256_state *state, const char *text)
{
    crypto_hash_sha256_update(state, (const unsigned char *)text, strlen(text) + 1);
}

/* The name before the hash is for people. */
static char *server_directory(const struct warden_run *run, const char *script)
{
    crypto_hash_sha256_state state;
    unsigned char hash[crypto_hash_sha256_BYTES];
    char digits[33];
    crypto_hash_sha256_init(&state);
    hash_text(&state, run->flags & WARDEN_RUN_TRACE ? "trace" : "run");
    hash_text(&state, run->policy_path ? run->policy_path : "");
    for (const char *const *argument = run->command; *argument; argument++)
        hash_text(&state, *argument);
    /* Without a NUL, so that it cannot pass for an argument. */
    crypto_hash_sha256_update(&state, (const unsigned char *)script, strlen(script));
    crypto_hash_sha256_final(&state, hash);
    sodium_bin2hex(digits, sizeof digits, hash, sizeof digits / 2);

    const char *program = run->command[0] ? run->command[0] : "";
    const char *name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return text_format("%s/servers/%.*s-%s", run->state_directory,
                       length && length < 32 ? (int)length : 6,
                       length && length < 32 ? name : "server", digits);
}

char *server_state_directory(const struct warden_run *run)
{
    cleanup_free char *script = server_script(run);
    cleanup_free char *directory = script ? server_directory(run, script) : NULL;
    return directory ? path_join(directory, FORMAT) : NULL;
}

/* Nothing says which script filled the folders that several shared, so the first to run has them.
 */
static int migrate(const struct warden_host *host, const char *directory, struct error *error)
{
    cleanup_free char *shared = server_directory(host->run, "");
    cleanup_free char *marker = shared ? path_join(shared, SCRIPT_FILE) : NULL;
    cleanup_free char *from = shared ? path_join(shared, FORMAT) : NULL;
    cleanup_free char *to = path_join(directory, FORMAT);
    if (!marker || !from || !to)
        return error_memory(error);
    if (!file_is_missing(marker) || file_is_missing(from) || !file_is_missing(to))
        return 0;
    if (os_rename(from, to) < 0)
        return errno == ENOENT ? 0 : error_errno(error, "cannot move %s to %s", from, to);
    os_remove(shared);
    plugin_notice(host, NULL, "each script now has its own private folders; moved %s to %s", from,
                  to);
    return 0;
}

/* Another run of this server may be doing the same. */
static int write_once(const char *path, const char *text, struct error *error)
{
    cleanup_fd int fd = os_open(path, OS_CREATE);
    if (fd < 0 ? errno != EEXIST : file_write_all(fd, text, strlen(text)) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

int server_origin_record(const struct warden_run *run, const char *directory, struct error *error)
{
    if (!run->policy_path)
        return 0;
    cleanup_free char *path = path_join(directory, SERVER_ORIGIN_FILE);
    cleanup_free char *line = text_format("%s\n", run->policy_path);
    if (!path || !line)
        return error_memory(error);
    return file_is_missing(path) ? write_once(path, line, error) : 0;
}

int server_state_prepare(const struct warden_host *host, struct error *error)
{
    cleanup_free char *script = server_script(host->run);
    cleanup_free char *directory = script ? server_directory(host->run, script) : NULL;
    cleanup_free char *marker = directory ? path_join(directory, SCRIPT_FILE) : NULL;
    if (!marker)
        return error_memory(error);
    if (file_is_missing(marker) &&
        (file_make_directories(directory, error) < 0 ||
         (*script && migrate(host, directory, error) < 0) || write_once(marker, script, error) < 0))
        return -1;
    return server_origin_record(host->run, directory, error);
}
