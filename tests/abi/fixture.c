/*
 * Every test plugin in one. A copy named ROLE-DEED-PLACE.so, such as sink-crash-record.so, is a
 * sink, an enforcer or a spawner that does that deed in that callback, and otherwise behaves.
 * The place "load" is warden_plugin_v1(), and "denial" is `record` when it gets one.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <warden/plugin.h>

struct fixture {
    const struct warden_host *host;
    FILE *copy; /* a sink's `path` option: gets every record */
    pthread_t thread;
    bool has_thread;
};

static char name[64];
static char role[16];
static char deed[16];
static char place[16];

/* It is as a later ABI 1.x would have it, but only the deed "grow" owns up to the tail. */
static struct {
    struct warden_plugin plugin;
    void (*later)(void);
} descriptor = {.later = abort};

static bool is(const char *word, const char *text)
{
    return strcmp(word, text) == 0;
}

static long setting(const char *variable, long otherwise)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static void *wait_for_ever(void *unused)
{
    while (pause() < 0)
        continue;
    return unused;
}

/* Emits $EVENTS distinct denials of $EVENT_BYTES each, between the files $GO and $DONE. */
static void *flood(void *state)
{
    const struct warden_host *host = ((struct fixture *)state)->host;
    const char *go = getenv("GO");
    const char *done = getenv("DONE");
    while (go && access(go, F_OK) < 0)
        usleep(1000);
    static char path[65536];
    const struct warden_event event = {sizeof event, 0, "file", "read", path, "a flood"};
    int width = (int)setting("EVENT_BYTES", 1);
    for (long i = 0, count = setting("EVENTS", 1); i < count; i++) {
        snprintf(path, sizeof path, "/flood/%0*ld", width, i);
        if (host->emit(host, &event) != WARDEN_OK)
            break;
    }
    if (done)
        mkdir(done, 0755);
    return NULL;
}

static void claim(const struct warden_host *host, const char *key)
{
    const struct warden_rule *rule = NULL;
    for (size_t i = 0; (rule = host->rule(host, key, i)); i++)
        host->claim(host, rule);
}

/* The deeds that need no host. */
static void misbehave(const char *here)
{
    if (!is(place, here))
        return;
    if (is(deed, "crash"))
        raise(SIGSEGV);
    if (is(deed, "abort"))
        abort();
    if (is(deed, "exit"))
        _exit(0);
    if (is(deed, "hang"))
        wait_for_ever(NULL);
    if (is(deed, "dawdle"))
        usleep(1000);
    if (is(deed, "print"))
        puts("noise");
}

static int act(struct fixture *fixture, const char *here)
{
    static const struct warden_item item = {sizeof item, 0, "test.thing"};
    static const struct warden_item broker = {sizeof broker, WARDEN_ITEM_OFFER,
                                              "fs-landlock.socket-broker"};
    static const struct warden_field seal = {"hash", "0"};
    const struct warden_host *host = fixture->host;
    pthread_t stray;
    misbehave(here);
    if (!is(place, here))
        return WARDEN_OK;
    if (is(deed, "fail"))
        return host->error(host, NULL, "it was told to fail");
    if (is(deed, "grumble"))
        host->error(host, NULL, "it was told to grumble");
    if (is(deed, "add"))
        return host->add(host, &item);
    if (is(deed, "offer"))
        return host->add(host, &broker);
    if (is(deed, "emit"))
        return host->emit(host, &(struct warden_event){sizeof(struct warden_event), 0, "a", "b"});
    if (is(deed, "forge"))
        return host->emit(host, &(struct warden_event){sizeof(struct warden_event), 0, "a", "b",
                                                       .fields = &seal, .field_count = 1});
    if (is(deed, "create"))
        return mkdir(host->run->state_directory, 0700);
    if (is(deed, "stray"))
        return pthread_create(&stray, NULL, wait_for_ever, NULL);
    if (is(deed, "picky") && host->size != sizeof *host)
        return host->error(host, NULL, "the host has another size");
    if (is(deed, "claim"))
        claim(host, "env.default");
    if (is(deed, "flood"))
        fixture->has_thread = pthread_create(&fixture->thread, NULL, flood, fixture) == 0;
    return is(deed, "mute") ? WARDEN_ERROR : is(deed, "odd") ? 7 : WARDEN_OK;
}

static int on_open(const struct warden_host *host, void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    if (!fixture)
        return host->error(host, NULL, "out of memory");
    fixture->host = host;
    const struct warden_rule *path = host->option(host, "path", 0);
    if (path && !(host->run->flags & WARDEN_RUN_DRY) && !(fixture->copy = fopen(path->value, "we")))
        return host->error(host, path, "cannot write there");
    return act(fixture, "open");
}

static void on_detach(void *state)
{
    struct fixture *fixture = state;
    if (fixture->has_thread)
        pthread_join(fixture->thread, NULL);
}

static void on_close(void *state)
{
    struct fixture *fixture = state;
    act(fixture, "close");
    if (fixture->copy)
        fclose(fixture->copy);
    free(fixture);
}

static int on_record(void *state, const struct warden_record *record)
{
    struct fixture *fixture = state;
    if (fixture->copy)
        fprintf(fixture->copy, "%s\n", record->json);
    if (!record->allowed && act(fixture, "denial") != WARDEN_OK)
        return WARDEN_ERROR;
    return act(fixture, "record");
}

/* A spawner only pretends: it is there to fail, or to be one too many. */
static int on_plan(void *state)
{
    static const char *const keys[] = {"filesystem.default", "filesystem.write", "network.default",
                                       "env.default",        "process.default",  "audit.files"};
    const struct warden_host *host = ((struct fixture *)state)->host;
    for (size_t i = 0; is(role, "spawner") && i < sizeof keys / sizeof keys[0]; i++)
        claim(host, keys[i]);
    for (size_t i = 0; is(role, "spawner") && host->take(host, WARDEN_ITEM_PATH, i); i++)
        continue;
    return act(state, "plan");
}

#define CALLBACK(which)                \
    static int on_##which(void *state) \
    {                                  \
        return act(state, #which);     \
    }

CALLBACK(flush)
CALLBACK(prepare)
CALLBACK(spawn)
CALLBACK(attach)
CALLBACK(release)

static int on_signal(void *state, uint32_t number)
{
    (void)number;
    return act(state, "signal");
}

static int on_answer(void *state, const struct warden_question *question)
{
    (void)question;
    return act(state, "answer");
}

static void spoil(struct warden_plugin *plugin)
{
    plugin->size = is(deed, "short") ? 16 : is(deed, "grow") ? sizeof descriptor : plugin->size;
    plugin->abi_minor += is(deed, "grow");
    plugin->abi_major += is(deed, "major");
    plugin->reserved = is(deed, "reserved");
    plugin->kind = is(deed, "kind") ? 99 : plugin->kind;
    plugin->name = is(deed, "rename") ? "another" : plugin->name;
    plugin->record = is(deed, "deaf") ? NULL : plugin->record;
}

const struct warden_plugin *warden_plugin_v1(void)
{
    Dl_info self;
    if (!dladdr(name, &self) || sscanf(strrchr(self.dli_fname, '/'), "/%63[^.]", name) != 1 ||
        sscanf(name, "%15[^-]-%15[^-]-%15s", role, deed, place) < 2 || is(deed, "null"))
        return NULL;
    misbehave("load");
    bool sink = is(role, "sink");
    bool spawner = is(role, "spawner");
    descriptor.plugin = (struct warden_plugin){
        .size = sizeof descriptor.plugin,
        .abi_major = WARDEN_ABI_MAJOR,
        .abi_minor = WARDEN_ABI_MINOR,
        .kind = sink ? WARDEN_KIND_AUDIT : WARDEN_KIND_FILESYSTEM,
        .name = name,
        .version = "1",
        .summary = "a test plugin",
        .open = on_open,
        .close = on_close,
        .detach = on_detach,
        .record = sink ? on_record : NULL,
        .flush = sink ? on_flush : NULL,
        .plan = on_plan,
        .prepare = on_prepare,
        .spawn = spawner ? on_spawn : NULL,
        .attach = on_attach,
        .release = spawner ? on_release : NULL,
        .signal = spawner ? on_signal : NULL,
        .answer = on_answer,
    };
    spoil(&descriptor.plugin);
    return &descriptor.plugin;
}
