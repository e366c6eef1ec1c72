/* The process and its surroundings. */
#include "lib/os/os.h"

#include <sys/random.h>
#include <time.h>

#include "lib/os/path.h"
#include "lib/os/posix/accounts.h"

const char os_name[] = "linux";
const char os_separators[] = "/";
const char os_plugin_suffix[] = ".so";
const bool os_names_ignore_case = false;

size_t os_root_length(const char *path)
{
    return path[0] == '/';
}

const char *const *os_environment(void)
{
    static const char *const empty[] = {NULL};
    return environ ? (const char *const *)environ : empty;
}

const char *os_getenv(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *os_current_directory(void)
{
    return getcwd(NULL, 0);
}

char *os_executable(void)
{
    return os_real_path("/proc/self/exe");
}

bool os_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) == 1;
}

int os_random(void *bytes, size_t length)
{
    return getentropy(bytes, length);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t os_wall_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t os_steady_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void os_sleep(uint32_t milliseconds)
{
    struct timespec left = {milliseconds / 1000, (long)(milliseconds % 1000) * 1000000};
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

char *os_home(void)
{
    const char *home = os_getenv("HOME");
    if (home && path_is_absolute(home))
        return path_clean("/", home);
    cleanup_free struct passwd *user = accounts_find_user(getuid());
    if (user && path_is_absolute(user->pw_dir))
        return path_clean("/", user->pw_dir);
    errno = ENOENT;
    return NULL;
}

/* The XDG specification has a relative value ignored. */
static char *xdg_directory(const char *variable, const char *fallback)
{
    const char *base = os_getenv(variable);
    if (base && path_is_absolute(base))
        return path_clean(base, "warden");
    cleanup_free char *home = os_home();
    return home ? path_clean(home, fallback) : NULL;
}

char *os_state_directory(void)
{
    return xdg_directory("XDG_STATE_HOME", ".local/state/warden");
}

char *os_config_directory(void)
{
    return xdg_directory("XDG_CONFIG_HOME", ".config/warden");
}

char *os_system_config_directory(void)
{
    return strdup("/etc/warden");
}
