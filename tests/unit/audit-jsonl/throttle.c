#include "tests/unit/unit.h"

#include "plugins/audit-jsonl/throttle.h"

static const int64_t second = 1000000;

static void the_burst_is_free_and_the_rest_is_not(void **state)
{
    (void)state;
    struct throttle throttle = {0};
    assert_int_equal(throttle_charge(&throttle, THROTTLE_BURST, second), 0);
    assert_int_equal(throttle_charge(&throttle, THROTTLE_RATE, second), 1000);
    assert_int_equal(throttle_charge(&throttle, THROTTLE_RATE, 2 * second), 1000);
    assert_int_equal(throttle_charge(&throttle, THROTTLE_RATE, 4 * second), 0);
}

static void idling_saves_up_one_burst_at_most(void **state)
{
    (void)state;
    struct throttle throttle = {0};
    assert_int_equal(throttle_charge(&throttle, 1, second), 0);
    assert_int_equal(throttle_charge(&throttle, THROTTLE_BURST + THROTTLE_RATE, second * second),
                     1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_burst_is_free_and_the_rest_is_not),
        cmocka_unit_test(idling_saves_up_one_burst_at_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
