/* The removal of runs' directories, under a clock that goes on by 10 ms whenever it is read. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "plugins/fs-landlock/broker/leftovers.h"
#include "plugins/fs-landlock/shared/broker_protocol.h"

#define RUN RUN_DIRECTORY_PREFIX "test"

enum {
    STEP_US = 10000,
    STEPS_IN_A_SECOND = 100,
    FILES = 3 * STEPS_IN_A_SECOND,
};

static char parent[32];
static int64_t steps;

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* A removal may be killed wherever it reads the clock. */
int64_t stepping_clock(void) __asm__("__wrap_os_steady_time");
int64_t stepping_clock(void)
{
    assert_true(exists(RUN "/" RUN_DIRECTORY_MARK) || !exists(RUN "/tmp"));
    return ++steps * STEP_US;
}

static void make_files(const char *prefix, int count)
{
    for (int i = 0; i < count; i++) {
        char path[64];
        (void)snprintf(path, sizeof path, "%s%d", prefix, i);
        assert_int_equal(mknod(path, S_IFREG | 0600, 0), 0);
    }
}

static void make_run(void)
{
    assert_int_equal(mkdir(RUN, 0700), 0);
    assert_int_equal(mkdir(RUN "/tmp", 0700), 0);
    assert_int_equal(mknod(RUN "/" RUN_DIRECTORY_MARK, S_IFREG | 0600, 0), 0);
    make_files(RUN "/tmp/", FILES);
}

static void sweep_within_a_second(void)
{
    steps = 0;
    leftovers_remove_killed_runs(".");
    assert_in_range(steps, 1, STEPS_IN_A_SECOND + 5);
}

static void a_large_directory_goes_over_several_starts(void **state)
{
    (void)state;
    make_run();
    sweep_within_a_second();
    assert_true(exists(RUN "/tmp"));
    for (int i = 0; i < 3; i++)
        sweep_within_a_second();
    assert_false(exists(RUN));
}

static void the_second_covers_entries_that_stay(void **state)
{
    (void)state;
    make_files(RUN_DIRECTORY_PREFIX, FILES);
    sweep_within_a_second();
    assert_true(steps >= STEPS_IN_A_SECOND);
}

static void a_run_removes_its_own_mark_after_its_files(void **state)
{
    (void)state;
    make_run();
    leftovers_remove_own_run(RUN);
    assert_false(exists(RUN));
}

static int enter_new_directory(void **state)
{
    (void)state;
    (void)snprintf(parent, sizeof parent, "/tmp/warden-unit-XXXXXX");
    return mkdtemp(parent) ? chdir(parent) : -1;
}

static int remove_directory(void **state)
{
    (void)state;
    int result = chdir("/");
    leftovers_remove(parent);
    return result;
}

#define IN_NEW_DIRECTORY(test) \
    cmocka_unit_test_setup_teardown(test, enter_new_directory, remove_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_DIRECTORY(a_large_directory_goes_over_several_starts),
        IN_NEW_DIRECTORY(the_second_covers_entries_that_stay),
        IN_NEW_DIRECTORY(a_run_removes_its_own_mark_after_its_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
