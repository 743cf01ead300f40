#include "state/chain/log_progress.h"
#include "state/chain/order.h"
#include "tests/unit/support.h"

#define MINUTE_MS INT64_C(60000)
#define START_MS INT64_C(1772000000000)

/* One source table, with its topic's partitions. */
typedef struct {
    state_source_catalog catalog;
    state_log_progress progress[3];
    int64_t offset;
} source;

/* A binlog's record. */
typedef struct {
    int partition;
    int64_t ms; /* after START_MS */
    int pos, row;
    uint32_t server;
    int64_t gtid;
    schema_phase phase;
    int64_t sent_ms;
    bool from_future;
} sent;

static int set_up(void **state)
{
    char name[] = "shop";
    source *self = *state = base_alloc(1, sizeof *self);
    state_catalog_init(&self->catalog);
    state_catalog_origin(&self->catalog, &(state_origin){name, name, name});
    return 0;
}

static int tear_down(void **state)
{
    state_catalog_free(&((source *)*state)->catalog);
    free(*state);
    return 0;
}

/* The log progress is stored and loaded each time, as if the process had started again. */
static state_stamped deliver(source *self, sent record)
{
    const schema_event event = {
        .op = SCHEMA_PUT,
        .phase = record.phase,
        .positioned = record.pos != 0,
        .position = {{record.pos != 0, (schema_uint128)record.pos, (schema_uint128)record.row}},
        .log = {true, true, record.server, (uint32_t)record.pos, record.gtid != 0, record.gtid,
                record.sent_ms * 1000}};
    const state_arrival arrival = {&event,
                                   {1, record.partition, self->offset++},
                                   0,
                                   START_MS + record.ms,
                                   START_MS + record.ms,
                                   record.from_future};
    state_log_progress *progress = &self->progress[record.partition];
    state_stamped stamped;
    state_log_progress_advance(progress, &arrival, &stamped);
    if (stamped.begins_log) {
        state_catalog_fail_over(&self->catalog, 0, 0, &progress->failover);
    }
    json_t *saved = json_object();
    state_log_progress_save(progress, saved);
    assert_true(state_log_progress_load(saved, progress));
    json_decref(saved);
    return stamped;
}

#define SEND(...) deliver(*state, (sent){__VA_ARGS__})

static bool wins(void **state, state_stamped a, state_stamped b)
{
    const state_source_catalog *catalog = &((source *)*state)->catalog;
    base_bytes left = state_stamp_bytes(&a.stamp), right = state_stamp_bytes(&b.stamp);
    int order = state_catalog_compare(catalog, 0, left, right);
    assert_int_equal(order > 0, state_catalog_compare(catalog, 0, right, left) < 0);
    return order > 0;
}

static void a_statement_that_waited_on_a_lock_wins_in_any_partition(void **state)
{
    state_stamped holder = SEND(0, 90 * MINUTE_MS, 10);
    assert_true(wins(state, SEND(0, 1000, 11), holder));
    assert_true(wins(state, SEND(1, 1000, 12), holder));
}

static void the_offset_decides_where_rows_start_again(void **state)
{
    state_stamped first = SEND(0, 0, 10, .row = 5, .sent_ms = 1);
    state_stamped second = SEND(0, 0, 10, .row = 0, .sent_ms = 1);
    assert_true(wins(state, second, first));
    assert_true(wins(state, SEND(1, 0, 10, .row = 0, .sent_ms = 2), first));
    SEND(0, 0, 11, .sent_ms = 3);
    assert_true(wins(state, second, SEND(0, 0, 10, .row = 5, .sent_ms = 9)));
}

static void a_redelivered_change_loses(void **state)
{
    SEND(0, 1000, 10);
    SEND(0, 2000, 11);
    state_stamped last = SEND(0, 2000, 12);
    assert_true(wins(state, last, SEND(0, 1000, 10)));
    assert_true(wins(state, last, SEND(0, 2000, 11)));
    assert_true(wins(state, SEND(0, 1500, 13), last));
}

static void a_failover_orders_the_partitions_that_did_not_see_it(void **state)
{
    state_stamped truncate = SEND(1, 500, 800), old = SEND(0, 1000, 900);
    state_stamped elsewhere = SEND(2, 2500, 1), first = SEND(0, 3000, 2);
    assert_true(first.begins_log && wins(state, first, old));
    assert_true(wins(state, SEND(0, 2000, 3), first));
    assert_true(wins(state, elsewhere, truncate));
    assert_true(wins(state, first, elsewhere));
    assert_true(wins(state, first, SEND(0, 1000, 900)));
}

static void a_new_server_may_have_a_clock_that_is_behind(void **state)
{
    state_stamped truncate = SEND(1, 29000, 800, .server = 1),
                  old = SEND(0, 30000, 900, .server = 1);
    state_stamped first = SEND(0, 25000, 1, .server = 2);
    assert_true(wins(state, first, old));
    assert_true(wins(state, SEND(2, 26000, 2, .server = 2), truncate));
    assert_true(wins(state, first, SEND(0, 30000, 900, .server = 1)));
}

static void a_new_id_alone_begins_no_log(void **state)
{
    SEND(0, 1000, 10, .server = 1);
    state_stamped second = SEND(0, 1000, 11, .server = 2);
    state_stamped again = SEND(0, 1000, 10, .server = 1);
    assert_false(second.begins_log || again.begins_log);
    assert_true(wins(state, second, again));
}

static void a_gtid_tells_a_redelivery_from_a_new_log(void **state)
{
    SEND(0, 1000, 800, .server = 1, .gtid = 5);
    state_stamped last = SEND(0, 1000, 900, .server = 1, .gtid = 6);
    assert_true(wins(state, last, SEND(0, 1000, 10, .server = 2, .gtid = 5)));
    assert_true(wins(state, SEND(0, 1000, 30, .server = 1, .gtid = 7), last));
}

static void a_log_that_was_reset_gives_out_its_gtids_again(void **state)
{
    state_stamped last = SEND(0, 1000, 900, .server = 1, .gtid = 6);
    assert_true(wins(state, SEND(0, 5 * MINUTE_MS, 4, .server = 1, .gtid = 1), last));
}

static void a_record_from_the_future_lifts_no_clock(void **state)
{
    state_stamped wrong = SEND(0, 9000 * MINUTE_MS, 900, .from_future = true);
    state_stamped first = SEND(0, 1000, 1);
    assert_true(first.begins_log && wins(state, first, wrong));
}

static void a_read_follows_what_came_before_it_whatever_its_time(void **state)
{
    state_stamped streamed = SEND(0, 5000, 10);
    state_stamped read = SEND(0, 1000, 10, .phase = SCHEMA_SNAPSHOT);
    assert_true(wins(state, read, streamed));
    assert_true(wins(state, read, SEND(0, 900, 9)));
    state_stamped later = SEND(0, 1000, 11);
    assert_true(wins(state, later, read));
    assert_true(wins(state, later, SEND(0, 1000, 10, .phase = SCHEMA_SNAPSHOT)));
}

static void a_read_ranks_by_its_position_against_other_partitions(void **state)
{
    state_stamped before = SEND(1, 1900, 9), read = SEND(0, 1000, 10, .phase = SCHEMA_SNAPSHOT);
    assert_true(wins(state, read, before));
    assert_true(wins(state, SEND(1, 500, 11), read));
}

static void a_redelivery_with_a_tombstone_in_it_wins_to_its_end(void **state)
{
    SEND(0, 1000, 10);
    SEND(0, 2000, 11);
    state_stamped tombstone = SEND(0, 3000);
    assert_true(wins(state, SEND(0, 1000, 10), tombstone));
}

enum {
    PARTS = 1 + SCHEMA_POSITION_PARTS + 3
};

static state_stamp stamp_of(const int64_t *parts)
{
    const int64_t *kafka_offset = parts + 1 + SCHEMA_POSITION_PARTS;
    state_stamp_fields fields = {
        {parts[0] - 1000},
        {(uint32_t)kafka_offset[0], (int32_t)kafka_offset[1], kafka_offset[2]},
        STATE_STAMP_IN_ORDER | STATE_STAMP_ROWS_RESTART,
        (uint32_t)parts[1],
        (uint32_t)parts[2],
        (uint32_t)parts[3],
        parts[1]};
    for (size_t i = 0; i < SCHEMA_POSITION_PARTS; i++) {
        fields.point.position.parts[i] = (schema_uint128)parts[1 + i] << 30;
    }
    state_stamp stamp, again;
    state_stamp_make(&fields, &stamp);
    state_stamp_fields read = state_stamp_read(state_stamp_bytes(&stamp));
    state_stamp_make(&read, &again);
    assert_true(base_bytes_equal(state_stamp_bytes(&stamp), state_stamp_bytes(&again)));
    assert_int_equal(state_stamp_order(state_stamp_bytes(&stamp)).offset, kafka_offset[2]);
    return stamp;
}

static void the_first_part_that_differs_decides_the_order_in_time(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (size_t round = 0; round < 5000; round++) {
        int64_t low[PARTS], high[PARTS];
        size_t deciding = round % PARTS;
        for (size_t i = 0; i < PARTS; i++) {
            uint64_t bits = i == PARTS - 3 || i == PARTS - 2 ? 30 : 61;
            low[i] = (int64_t)test_below(&seed, UINT64_C(1) << test_below(&seed, bits));
            int64_t other = (int64_t)test_below(&seed, UINT64_C(1) << test_below(&seed, bits));
            high[i] = i < deciding ? low[i] : i == deciding ? low[i] + 1 + other : other;
        }
        state_stamp later = stamp_of(high), earlier = stamp_of(low);
        assert_true(base_bytes_compare(state_stamp_bytes(&later), state_stamp_bytes(&earlier)) > 0);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_statement_that_waited_on_a_lock_wins_in_any_partition),
        TEST(the_offset_decides_where_rows_start_again),
        TEST(a_redelivered_change_loses),
        TEST(a_failover_orders_the_partitions_that_did_not_see_it),
        TEST(a_new_server_may_have_a_clock_that_is_behind),
        TEST(a_new_id_alone_begins_no_log),
        TEST(a_gtid_tells_a_redelivery_from_a_new_log),
        TEST(a_log_that_was_reset_gives_out_its_gtids_again),
        TEST(a_record_from_the_future_lifts_no_clock),
        TEST(a_read_follows_what_came_before_it_whatever_its_time),
        TEST(a_read_ranks_by_its_position_against_other_partitions),
        TEST(a_redelivery_with_a_tombstone_in_it_wins_to_its_end),
        TEST(the_first_part_that_differs_decides_the_order_in_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
