#include "table/watermark.h"

#include "service/close_policy.h"
#include "tests/unit/support.h"

enum {
    DAY = 20000,
    MINUTE_MS = 60000,
    UNPROVED = BASE_DATE_ALWAYS,
};

/* So many minutes after the end of DAY. */
static int64_t at(int minutes)
{
    return (DAY + 1) * BASE_DAY_MS + (int64_t)minutes * MINUTE_MS;
}

static consumer_clock new_clock(void)
{
    assert_ok(base_zone_select("UTC", &test_error));
    return (consumer_clock){.grace_ms = 5 * MINUTE_MS, .settle_ms = MINUTE_MS};
}

static void a_date_is_past_after_its_end_and_the_grace(void **state)
{
    consumer_clock clock = new_clock(), late = new_clock();
    (void)state;
    assert_int_equal(consumer_clock_past(&clock, at(5) - 1), DAY - 1);
    assert_int_equal(consumer_clock_past(&clock, at(5)), DAY);
    late.calendar.day_start_seconds = 4 * 3600;
    assert_int_equal(consumer_clock_past(&late, at(245) - 1), DAY - 1);
    assert_int_equal(consumer_clock_past(&late, at(245)), DAY);
}

static void a_quiet_partition_completes_once_a_witness_has_settled(void **state)
{
    consumer_clock clock = new_clock();
    consumer_source *shop = consumer_clock_source(&clock, "shop");
    (void)state;
    consumer_clock_witness(&clock, shop, DAY, at(30));
    consumer_clock_witness(&clock, shop, DAY - 1, at(-30));
    consumer_clock_witness(&clock, shop, DAY, at(10));
    assert_int_equal(consumer_complete_until(&clock, shop, UNPROVED, at(11) - 1), DAY - 1);
    assert_int_equal(consumer_complete_until(&clock, shop, UNPROVED, at(11)), DAY);
    /* A partition's own witness needs no settling. */
    assert_int_equal(consumer_complete_until(&clock, shop, DAY, 0), DAY);
    consumer_clock_free(&clock);
}

static void a_delayed_witness_does_not_vouch_for_ends_from_before_it_came(void **state)
{
    consumer_clock clock = new_clock();
    consumer_source *shop = consumer_clock_source(&clock, "shop");
    (void)state;
    clock.is_live = true;
    consumer_clock_request_ends(&clock, at(500));
    consumer_clock_witness(&clock, shop, DAY, at(10));
    assert_true(clock.wants_ends);
    assert_int_equal(consumer_complete_until(&clock, shop, DAY - 1, at(500)), DAY - 1);

    consumer_clock_request_ends(&clock, at(501));
    assert_int_equal(consumer_complete_until(&clock, shop, DAY - 1, at(500)), DAY - 1);
    assert_int_equal(consumer_complete_until(&clock, shop, DAY - 1, at(501)), DAY);

    consumer_clock_request_ends(&clock, at(20)); /* the wall clock was put back */
    assert_int_equal(consumer_complete_until(&clock, shop, DAY - 1, at(20)), DAY);
    consumer_clock_free(&clock);
}

static void a_silent_source_is_waited_for_whatever_the_others_do(void **state)
{
    consumer_clock clock = new_clock();
    consumer_source *silent = consumer_clock_source(&clock, "billing");
    (void)state;
    consumer_clock_witness(&clock, consumer_clock_source(&clock, "shop"), DAY, at(10));
    assert_ptr_equal(consumer_clock_source(&clock, "billing"), silent);
    assert_int_equal(consumer_complete_until(&clock, silent, DAY - 1, at(100000)), DAY - 1);
    consumer_clock_free(&clock);
}

static void an_idle_source_completes_after_that_much_silence(void **state)
{
    consumer_clock clock = new_clock();
    consumer_source *idle = consumer_clock_source(&clock, "billing");
    (void)state;
    idle->idle_ms = 20 * MINUTE_MS;
    idle->last_record_ms = at(-2);
    assert_int_equal(consumer_complete_until(&clock, idle, DAY - 1, at(18) - 1), DAY - 1);
    assert_int_equal(consumer_complete_until(&clock, idle, DAY - 1, at(18)), DAY);
    idle->last_record_ms = at(-600);
    assert_int_equal(consumer_complete_until(&clock, idle, DAY - 1, at(4)), DAY - 1);
    consumer_clock_free(&clock);
}

static void the_next_streamed_change_is_the_earliest_that_is_known(void **state)
{
    consumer_clock clock = new_clock();
    consumer_source *shop = consumer_clock_source(&clock, "shop");
    (void)state;
    consumer_clock_witness(&clock, shop, DAY, at(10));
    consumer_clock_witness(&clock, shop, DAY - 1, at(-90));
    consumer_clock_witness(&clock, shop, DAY - 1, at(-30));
    assert_int_equal(consumer_source_streamed_after(shop, at(-100)), at(-90));
    assert_int_equal(consumer_source_streamed_after(shop, at(-90)), at(-30));
    assert_int_equal(consumer_source_streamed_after(shop, at(0)), at(10));
    assert_int_equal(consumer_source_streamed_after(shop, at(10)), 0);
    consumer_clock_free(&clock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_date_is_past_after_its_end_and_the_grace),
        cmocka_unit_test(a_quiet_partition_completes_once_a_witness_has_settled),
        cmocka_unit_test(a_delayed_witness_does_not_vouch_for_ends_from_before_it_came),
        cmocka_unit_test(a_silent_source_is_waited_for_whatever_the_others_do),
        cmocka_unit_test(an_idle_source_completes_after_that_much_silence),
        cmocka_unit_test(the_next_streamed_change_is_the_earliest_that_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
