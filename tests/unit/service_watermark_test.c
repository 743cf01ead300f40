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

static table_watermarks new_watermarks(void)
{
    assert_ok(base_zone_select("UTC", &test_error));
    return (table_watermarks){.grace_ms = 5 * MINUTE_MS, .settle_ms = MINUTE_MS};
}

static void a_date_is_past_after_its_end_and_the_grace(void **state)
{
    table_watermarks watermarks = new_watermarks(), late = new_watermarks();
    (void)state;
    assert_int_equal(table_watermarks_past(&watermarks, at(5) - 1), DAY - 1);
    assert_int_equal(table_watermarks_past(&watermarks, at(5)), DAY);
    late.calendar.day_start_seconds = 4 * 3600;
    assert_int_equal(table_watermarks_past(&late, at(245) - 1), DAY - 1);
    assert_int_equal(table_watermarks_past(&late, at(245)), DAY);
}

static void a_quiet_partition_completes_once_a_witness_has_settled(void **state)
{
    table_watermarks watermarks = new_watermarks();
    table_source_watermark *shop = table_watermarks_source(&watermarks, "shop");
    (void)state;
    table_watermarks_witness(&watermarks, shop, DAY, at(30));
    table_watermarks_witness(&watermarks, shop, DAY - 1, at(-30));
    table_watermarks_witness(&watermarks, shop, DAY, at(10));
    assert_int_equal(service_complete_until(&watermarks, shop, UNPROVED, at(11) - 1), DAY - 1);
    assert_int_equal(service_complete_until(&watermarks, shop, UNPROVED, at(11)), DAY);
    /* A partition's own witness needs no settling. */
    assert_int_equal(service_complete_until(&watermarks, shop, DAY, 0), DAY);
    table_watermarks_free(&watermarks);
}

static void a_delayed_witness_does_not_vouch_for_ends_from_before_it_came(void **state)
{
    table_watermarks watermarks = new_watermarks();
    table_source_watermark *shop = table_watermarks_source(&watermarks, "shop");
    (void)state;
    watermarks.is_live = true;
    table_watermarks_request_ends(&watermarks, at(500));
    table_watermarks_witness(&watermarks, shop, DAY, at(10));
    assert_true(watermarks.wants_ends);
    assert_int_equal(service_complete_until(&watermarks, shop, DAY - 1, at(500)), DAY - 1);

    table_watermarks_request_ends(&watermarks, at(501));
    assert_int_equal(service_complete_until(&watermarks, shop, DAY - 1, at(500)), DAY - 1);
    assert_int_equal(service_complete_until(&watermarks, shop, DAY - 1, at(501)), DAY);

    table_watermarks_request_ends(&watermarks, at(20)); /* the wall clock was put back */
    assert_int_equal(service_complete_until(&watermarks, shop, DAY - 1, at(20)), DAY);
    table_watermarks_free(&watermarks);
}

static void a_silent_source_is_waited_for_whatever_the_others_do(void **state)
{
    table_watermarks watermarks = new_watermarks();
    table_source_watermark *silent = table_watermarks_source(&watermarks, "billing");
    (void)state;
    table_watermarks_witness(&watermarks, table_watermarks_source(&watermarks, "shop"), DAY,
                             at(10));
    assert_ptr_equal(table_watermarks_source(&watermarks, "billing"), silent);
    assert_int_equal(service_complete_until(&watermarks, silent, DAY - 1, at(100000)), DAY - 1);
    table_watermarks_free(&watermarks);
}

static void an_idle_source_completes_after_that_much_silence(void **state)
{
    table_watermarks watermarks = new_watermarks();
    table_source_watermark *idle = table_watermarks_source(&watermarks, "billing");
    (void)state;
    idle->idle_ms = 20 * MINUTE_MS;
    idle->last_record_ms = at(-2);
    assert_int_equal(service_complete_until(&watermarks, idle, DAY - 1, at(18) - 1), DAY - 1);
    assert_int_equal(service_complete_until(&watermarks, idle, DAY - 1, at(18)), DAY);
    idle->last_record_ms = at(-600);
    assert_int_equal(service_complete_until(&watermarks, idle, DAY - 1, at(4)), DAY - 1);
    table_watermarks_free(&watermarks);
}

static void the_next_streamed_change_is_the_earliest_that_is_known(void **state)
{
    table_watermarks watermarks = new_watermarks();
    table_source_watermark *shop = table_watermarks_source(&watermarks, "shop");
    (void)state;
    table_watermarks_witness(&watermarks, shop, DAY, at(10));
    table_watermarks_witness(&watermarks, shop, DAY - 1, at(-90));
    table_watermarks_witness(&watermarks, shop, DAY - 1, at(-30));
    assert_int_equal(table_source_streamed_after(shop, at(-100)), at(-90));
    assert_int_equal(table_source_streamed_after(shop, at(-90)), at(-30));
    assert_int_equal(table_source_streamed_after(shop, at(0)), at(10));
    assert_int_equal(table_source_streamed_after(shop, at(10)), 0);
    table_watermarks_free(&watermarks);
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
