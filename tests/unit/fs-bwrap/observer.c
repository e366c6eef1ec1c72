#include <fcntl.h>
#include <linux/filter.h>
#include <seccomp.h>

#include "plugins/fs-bwrap/observer.h"
#include "plugins/fs-bwrap/observer/request.h"
#include "plugins/fs-bwrap/observer/routine.h"
#include "tests/unit/unit.h"

/* Runs the few kinds of instruction that calls_compile() writes. */
static uint32_t run_filter(const struct buffer *program, const struct seccomp_data *data)
{
    const struct sock_filter *steps = (const void *)program->data;
    uint32_t value = 0;
    for (size_t i = 0; i < program->length / sizeof *steps; i++) {
        const struct sock_filter *step = &steps[i];
        if (BPF_CLASS(step->code) == BPF_RET)
            return step->k;
        if (BPF_CLASS(step->code) == BPF_LD)
            memcpy(&value, (const char *)data + step->k, sizeof value);
        else if (BPF_OP(step->code) == BPF_JEQ ? value != step->k : !(value & step->k))
            i += step->jf;
    }
    fail_msg("the filter ran off its end");
    return 0;
}

static void the_filter_notifies_of_just_the_selected_calls(void **state)
{
    (void)state;
    const uint32_t arches[] = {SCMP_ARCH_X86_64, SCMP_ARCH_X86, SCMP_ARCH_AARCH64, SCMP_ARCH_ARM};
    for (enum level level = LEVEL_OPENS; level <= LEVEL_TRACE; level++) {
        struct calls calls;
        cleanup_buffer struct buffer program = {0};
        calls_select(&calls, level);
        calls_compile(&calls, &program);
        for (size_t i = 0; i < COUNT(arches) * 512; i++) {
            struct seccomp_data data = {.nr = (int)(i % 512), .arch = arches[i / 512]};
            bool selected = calls_find(&calls, data.arch, data.nr) != NULL;
            assert_int_equal(run_filter(&program, &data),
                             selected ? SECCOMP_RET_USER_NOTIF : SECCOMP_RET_ALLOW);
        }
    }
}

static void fstat_is_let_by(void **state)
{
    (void)state;
    struct calls calls;
    cleanup_buffer struct buffer program = {0};
    struct seccomp_data data = {.nr = SCMP_SYS(statx), .arch = seccomp_arch_native()};
    calls_select(&calls, LEVEL_ALL);
    calls_compile(&calls, &program);
    assert_int_equal(run_filter(&program, &data), SECCOMP_RET_USER_NOTIF);
    data.args[2] = AT_EMPTY_PATH;
    assert_int_equal(run_filter(&program, &data), SECCOMP_RET_ALLOW);
}

static void only_listed_denials_are_routine(void **state)
{
    (void)state;
    assert_true(routine_denial("/home/u", "/sys/fs/cgroup/memory.max", false));
    assert_false(routine_denial("/home/u", "/sys/fs/cgroup/memory.max", true));
    assert_true(routine_denial("/home/u", "/srv/app/__pycache__", true));
    assert_true(routine_denial("/home/u", "/home/u/.npm/_cacache/index-v5/00", false));
    assert_false(routine_denial("/home/u", "/home/other/.npm/_cacache", false));
    assert_false(routine_denial("/home/u", "/home/u/.cache/ms-playwright", false));
    assert_false(routine_denial("/home/u", "/etc/shadow", false));
}

static const struct warden_rule *no_rule(const struct warden_host *host, const char *key,
                                         size_t index)
{
    (void)host, (void)key, (void)index;
    return NULL;
}

struct stage {
    struct warden_host host;
    int failures[2];
};

static void pass_failure_on(const struct warden_host *host, const char *message)
{
    const struct stage *stage = (const struct stage *)host;
    if (write(stage->failures[1], message, strlen(message)) < 0)
        abort();
}

/* A file is always readable, and no seccomp listener. */
static void an_observer_that_cannot_go_on_fails_the_run(void **state)
{
    (void)state;
    char message[128] = "";
    struct warden_run run = {.home = "/"};
    struct stage stage = {{.run = &run, .rule = no_rule, .fail = pass_failure_on}};
    assert_int_equal(pipe(stage.failures), 0);
    struct observer *observer = observer_plan(&stage.host, NULL, NULL);
    assert_non_null(observer);
    int listener = open("/dev/null", O_RDONLY);
    assert_int_equal(observer_start(observer, &(struct sandbox){.root = -1}, listener), WARDEN_OK);
    assert_true(read(stage.failures[0], message, sizeof message - 1) > 0);
    assert_non_null(strstr(message, "the file observer stopped"));
    observer_free(observer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_filter_notifies_of_just_the_selected_calls),
        cmocka_unit_test(fstat_is_let_by),
        cmocka_unit_test(only_listed_denials_are_routine),
        cmocka_unit_test(an_observer_that_cannot_go_on_fails_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
