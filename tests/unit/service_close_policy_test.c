#include "service/close_policy.h"

#include "tests/unit/support.h"

enum {
    DAY = 20000,
    MINUTE_MS = 60000,
    SETTLE_MS = 10 * MINUTE_MS,
    PARTITIONS = 3,
    SEEDS = 200,
    TICKS = 2000,
};

typedef struct {
    int64_t made_ms, arrived_ms;
} change;

typedef struct {
    BASE_ARRAY(change) log;
    size_t read, end;     /* the next offset, and the end that was last requested */
    int64_t requested_ms; /* of that end */
} partition;

/* One source whose changes reach the partitions within calendar.settle, and a reader that lags. */
typedef struct {
    uint64_t seed;
    int64_t now_ms;
    table_watermarks watermarks;
    table_source_watermark *source;
    partition partitions[PARTITIONS];
    service_close_status status;
} simulation;

static void begin(simulation *self, uint64_t seed)
{
    assert_ok(base_zone_select("UTC", &test_error));
    *self = (simulation){seed, DAY * BASE_DAY_MS, {.settle_ms = SETTLE_MS, .is_live = true}};
    self->source = table_watermarks_source(&self->watermarks, "shop");
    self->status = (service_close_status){
        .next = DAY, .uncertain_from = BASE_DATE_NEVER, .until = BASE_DATE_NEVER};
    for (size_t i = 0; i < PARTITIONS; i++) {
        BASE_PUSH(&self->status.inputs, {self->source, BASE_DATE_ALWAYS, 0, "shop.orders"});
    }
}

static void end(simulation *self)
{
    for (size_t i = 0; i < PARTITIONS; i++) {
        free(self->partitions[i].log.items);
    }
    free(self->status.inputs.items);
    table_watermarks_free(&self->watermarks);
}

static void produce(simulation *self, partition *to)
{
    int64_t arrived_ms = self->now_ms + (int64_t)test_below(&self->seed, SETTLE_MS);
    if (to->log.count) {
        arrived_ms = BASE_MAX(arrived_ms, to->log.items[to->log.count - 1].arrived_ms);
    }
    BASE_PUSH(&to->log, {self->now_ms, arrived_ms});
}

static bool has_arrived(const simulation *self, const partition *in, size_t offset)
{
    return offset < in->log.count && in->log.items[offset].arrived_ms <= self->now_ms;
}

static void request_ends(simulation *self)
{
    table_watermarks_request_ends(&self->watermarks, self->now_ms);
    for (partition *each = self->partitions; each < self->partitions + PARTITIONS; each++) {
        while (has_arrived(self, each, each->end)) {
            each->end++;
        }
        each->requested_ms = self->now_ms;
    }
}

static void consume(simulation *self, size_t index, size_t records)
{
    partition *from = &self->partitions[index];
    service_close_input *input = &self->status.inputs.items[index];
    for (; records && has_arrived(self, from, from->read); records--) {
        int64_t made_ms = from->log.items[from->read++].made_ms;
        input->proved = table_watermarks_past(&self->watermarks, made_ms);
        table_watermarks_witness(&self->watermarks, self->source, input->proved, made_ms);
    }
    input->read_ms = from->read >= from->end ? from->requested_ms : input->read_ms;
}

static service_close_decision decide(simulation *self)
{
    return service_close_policy(&self->status, &self->watermarks, self->now_ms);
}

static void assert_nothing_unread(simulation *self, base_date until)
{
    assert_true(until < self->now_ms / BASE_DAY_MS);
    for (partition *each = self->partitions; each < self->partitions + PARTITIONS; each++) {
        assert_true(each->read == each->log.count ||
                    each->log.items[each->read].made_ms / BASE_DAY_MS > until);
    }
}

/* After one more change, to one partition, everything is read. */
static void catch_up(simulation *self)
{
    produce(self, &self->partitions[0]);
    for (int round = 0; round < 2; round++) {
        self->now_ms += SETTLE_MS;
        request_ends(self);
        for (size_t i = 0; i < PARTITIONS; i++) {
            consume(self, i, SIZE_MAX);
        }
    }
}

static void a_date_closes_only_when_all_its_changes_are_read_and_then_it_does(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        simulation self;
        begin(&self, seed);
        base_date until = BASE_DATE_ALWAYS;
        for (int tick = 0; tick < TICKS; tick++) {
            self.now_ms += (int64_t)test_below(&self.seed, SETTLE_MS);
            size_t index = test_below(&self.seed, PARTITIONS);
            /* The later partitions are the quieter. */
            if (test_below(&self.seed, 1 + 4 * index * index) == 0) {
                produce(&self, &self.partitions[index]);
            }
            if (test_below(&self.seed, 2) == 0) {
                request_ends(&self);
            }
            consume(&self, test_below(&self.seed, PARTITIONS), test_below(&self.seed, 4));
            base_date before = until;
            until = decide(&self).until;
            assert_true(until >= before);
            assert_nothing_unread(&self, until);
        }
        base_date today = (base_date)(self.now_ms / BASE_DAY_MS);
        catch_up(&self);
        assert_int_equal(decide(&self).until, today - 1);
        end(&self);
    }
}

/* Everything up to the end of DAY + 4 has been read. */
static void begin_complete(simulation *self)
{
    begin(self, 1);
    self->now_ms += 5 * BASE_DAY_MS;
    catch_up(self);
    assert_int_equal(decide(self).until, DAY + 4);
    assert_true(decide(self).may_close);
}

static void the_operator_can_vouch_for_a_source_but_not_for_lost_records(void **state)
{
    simulation self;
    (void)state;
    begin_complete(&self);
    self.status.until = DAY + 9;
    assert_int_equal(decide(&self).until, DAY + 4);
    self.status.assume_complete = true;
    assert_int_equal(decide(&self).until, DAY + 9);
    self.status.uncertain_from = DAY + 2;
    assert_int_equal(decide(&self).until, DAY + 1);
    self.status.next = DAY + 2;
    assert_false(decide(&self).may_close);
    end(&self);
}

static void assert_waits(simulation *self, base_date until, const char *reason)
{
    assert_int_equal(decide(self).until, until);
    assert_string_equal(decide(self).reason, reason);
}

static void the_earliest_obstacle_is_the_one_that_is_named(void **state)
{
    simulation self;
    (void)state;
    begin_complete(&self);
    assert_waits(&self, DAY + 4, "day");
    self.now_ms += BASE_DAY_MS;
    assert_waits(&self, DAY + 4, "source");
    self.status.snapshot_origin = "shop.orders";
    self.status.snapshot_date = DAY + 3;
    assert_waits(&self, DAY + 2, "snapshot");
    BASE_PUSH(&self.status.inputs, {self.source, BASE_DATE_ALWAYS, 1, "shop", .is_ddl = true});
    assert_waits(&self, BASE_DATE_ALWAYS, "settle");
    self.status.inputs.items[1].read_ms = 0;
    assert_waits(&self, BASE_DATE_ALWAYS, "partition");
    end(&self);
}

static void a_held_table_closes_nothing(void **state)
{
    simulation self;
    (void)state;
    begin_complete(&self);
    self.status.held = true;
    assert_false(decide(&self).may_close);
    end(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_date_closes_only_when_all_its_changes_are_read_and_then_it_does),
        cmocka_unit_test(the_operator_can_vouch_for_a_source_but_not_for_lost_records),
        cmocka_unit_test(the_earliest_obstacle_is_the_one_that_is_named),
        cmocka_unit_test(a_held_table_closes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
