/* Random histories go through the real batch, journal, ledger and fold, with partitions that lag
 * and dates that close too early. What is published must be what model/oracle.h computes.
 *
 * ZIPCHAIN_TEST_ROUNDS=N multiplies the number of histories. */
#include <inttypes.h>

#include "tests/unit/model/rig.h"
#include "tests/unit/support.h"

/* How a history is delivered. Each is one chance in so many, for each event, or zero for never. */
typedef struct {
    uint64_t spill, publish, crash;
    uint64_t stall; /* that a partition stops, or goes on again */
} pace;

typedef struct {
    uint64_t number;
    model_history history;
    model_rig rig;
    bool stalled[MODEL_ORIGINS][MODEL_PARTITIONS];
    base_date newest;
    size_t checks, restated, prepended, merges;
} trial;

static bool chance(trial *self, uint64_t one_in)
{
    return one_in && test_below(&self->history.seed, one_in) == 0;
}

/* A date that was not handed out again keeps its old text, so it too must match. */
static void check(trial *self)
{
    const state_ledger *ledger = &self->rig.ledger;
    if (ledger->last == BASE_DATE_ALWAYS || !model_is_defined(&self->history)) {
        return;
    }
    model_chain expected = {0};
    base_date start = model_expect(&self->history, ledger->last, &expected);
    for (base_date date = BASE_MIN(start, ledger->first); date <= ledger->last; date++) {
        const char *want = base_buffer_text(model_chain_date(&expected, date));
        const char *got = base_buffer_text(model_chain_date(&self->rig.published, date));
        if (strcmp(want, got) != 0) {
            fail_msg("history %" PRIu64 ", date %d\nexpected:\n%s\npublished:\n%s", self->number,
                     date, want, got);
        }
    }
    self->checks++;
    model_chain_free(&expected);
}

static void publish(trial *self, base_date until)
{
    base_date horizon = BASE_DATE_NEVER;
    BASE_EACH (event, &self->history.events) {
        horizon = event->delivered ? horizon : BASE_MIN(horizon, event->reach);
    }
    model_rig_publish(&self->rig, horizon, until);
    check(self);
}

/* The oldest event of a partition that is not stalled, else the oldest of all, else NULL. */
static model_event *next_event(trial *self)
{
    model_event *oldest = NULL;
    BASE_EACH (event, &self->history.events) {
        if (!event->delivered && !self->stalled[event->origin][event->partition]) {
            return event;
        }
        oldest = oldest || event->delivered ? oldest : event;
    }
    return oldest;
}

static void deliver(trial *self, const pace *how)
{
    for (int origin = 0; origin < MODEL_ORIGINS; origin++) {
        for (int partition = 0; partition < MODEL_PARTITIONS; partition++) {
            self->stalled[origin][partition] = how->stall && chance(self, 2);
        }
    }
    for (model_event *event; (event = next_event(self));) {
        model_rig_deliver(&self->rig, event);
        self->newest = BASE_MAX(self->newest, event->date);
        if (chance(self, how->stall)) {
            uint64_t *seed = &self->history.seed, origin = test_below(seed, MODEL_ORIGINS);
            self->stalled[origin][test_below(seed, MODEL_PARTITIONS)] ^= true;
        }
        if (chance(self, how->publish)) {
            publish(self, self->newest - chance(self, 2));
        } else if (chance(self, how->crash)) {
            model_rig_crash(&self->rig);
        } else if (chance(self, how->spill)) {
            model_rig_spill(&self->rig);
        }
    }
    assert_true(model_is_defined(&self->history));
    publish(self, self->newest + 1);
}

/* Returns the sums of the counters. */
static trial try_histories(const char *folder, uint64_t count, int steps, int days, pace how)
{
    const char *rounds = getenv("ZIPCHAIN_TEST_ROUNDS");
    char *state = base_format("%s/state", folder);
    trial self = {0};
    for (count *= rounds ? strtoull(rounds, NULL, 10) : 1; self.number < count; self.number++) {
        self.history = (model_history){self.number * 1000003 + (uint64_t)steps, steps, days};
        self.history.origins = chance(&self, 2) ? 1 : MODEL_ORIGINS;
        self.history.tagged = self.history.origins > 1 && chance(&self, 2);
        self.history.keeps_unread = chance(&self, 4);
        self.history.first_date = chance(&self, 6) ? MODEL_FIRST_DAY + 1 : BASE_DATE_ALWAYS;
        self.newest = MODEL_FIRST_DAY;
        model_history_invent(&self.history);
        model_rig_open(&self.rig, &self.history, state);
        deliver(&self, &how);
        self.restated += self.rig.restated;
        self.prepended += self.rig.prepended;
        self.merges += self.rig.merges;
        model_rig_close(&self.rig);
        free(self.history.events.items);
    }
    free(state);
    assert_true(self.checks >= count);
    return self;
}

static void changes_in_order_give_the_model(void **state)
{
    try_histories(*state, 10, 200, 5, (pace){.spill = 40, .crash = 200});
}

static void late_changes_restate_to_the_model(void **state)
{
    trial sums = try_histories(*state, 12, 100, 4,
                               (pace){.spill = 30, .publish = 12, .crash = 100, .stall = 10});
    assert_true(sums.restated > 0);
}

static void late_changes_can_come_before_the_first_date(void **state)
{
    trial sums = try_histories(*state, 20, 12, 5, (pace){.publish = 2, .crash = 20, .stall = 20});
    assert_true(sums.prepended > 0);
}

/* One at a time, many of them alter no row, and then only their own keys are folded again. */
static void a_trickle_of_late_changes_gives_the_model(void **state)
{
    trial sums = try_histories(*state, 4, 70, 2, (pace){.publish = 1, .stall = 100});
    assert_true(sums.restated > 0);
}

static void merged_runs_give_the_model(void **state)
{
    trial sums = try_histories(*state, 1, 130, 1, (pace){.spill = 1, .publish = 40, .stall = 20});
    assert_true(sums.merges > 0);
}

/* A change to a row whose note is `note`, as the next in the log. */
static void add_event(model_history *history, model_op op, int key, int note, base_date date)
{
    int64_t position = (int64_t)history->events.count + (op != MODEL_MOVE_IN);
    int64_t time_ms = date * BASE_DAY_MS + position;
    BASE_PUSH(&history->events, {.op = op,
                                 .key = key,
                                 .old_key = key - 1,
                                 .row = {true, .values = {key, [MODEL_NOTE] = note}},
                                 .time_ms = time_ms,
                                 .record_ms = time_ms,
                                 .position = position,
                                 .date = date,
                                 .reach = date,
                                 .partition = key,
                                 .offset = position,
                                 .moment = {time_ms * 1000, {{(schema_uint128)position}}}});
    model_event *event = &history->events.items[history->events.count - 1];
    state_stamp_make(&(state_stamp_fields){event->moment,
                                           {1, key, position},
                                           STATE_STAMP_IN_ORDER | STATE_STAMP_IN_LOG},
                     &event->stamped.stamp);
}

/* The old key comes and goes within the date, so its own rows do not show that it was late. */
static void a_late_old_key_fills_the_placeholders_of_the_new_one(void **state)
{
    char *folder = base_format("%s/state", (char *)*state);
    trial self = {.history.first_date = BASE_DATE_ALWAYS};
    add_event(&self.history, MODEL_PUT, 0, 1, MODEL_FIRST_DAY);
    add_event(&self.history, MODEL_PUT, 1, 3, MODEL_FIRST_DAY + 1);
    add_event(&self.history, MODEL_MOVE_OUT, 1, 3, MODEL_FIRST_DAY + 1);
    add_event(&self.history, MODEL_MOVE_IN, 2, MODEL_PLACEHOLDER, MODEL_FIRST_DAY + 1);
    model_rig_open(&self.rig, &self.history, folder);
    for (int late = 0; late < 2; late++) {
        BASE_EACH (event, &self.history.events) {
            if ((event->key == 1) == late) {
                model_rig_deliver(&self.rig, event);
            }
        }
        publish(&self, MODEL_FIRST_DAY + 1);
    }
    assert_int_equal(self.checks, 1);
    model_rig_close(&self.rig);
    free(self.history.events.items);
    free(folder);
}

/* Only one late change alters a row. Its run is the smallest, and so is merged with others. */
static void a_late_change_is_not_lost_in_a_merge(void **state)
{
    char *folder = base_format("%s/state", (char *)*state);
    trial self = {.history.first_date = BASE_DATE_ALWAYS};
    for (int i = 0; i < 110; i++) {
        add_event(&self.history, MODEL_PUT, i == 1, i == 1 ? MODEL_NULL : 1, MODEL_FIRST_DAY);
    }
    model_rig_open(&self.rig, &self.history, folder);
    BASE_EACH (event, &self.history.events) {
        model_rig_deliver(&self.rig, event);
        model_rig_spill(&self.rig);
        if (event == self.history.events.items) {
            publish(&self, MODEL_FIRST_DAY);
        }
    }
    publish(&self, MODEL_FIRST_DAY);
    assert_int_equal(self.rig.merges, 1);
    assert_int_equal(self.checks, 2);
    model_rig_close(&self.rig);
    free(self.history.events.items);
    free(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(changes_in_order_give_the_model),
        TEST_IN_FOLDER(late_changes_restate_to_the_model),
        TEST_IN_FOLDER(late_changes_can_come_before_the_first_date),
        TEST_IN_FOLDER(a_trickle_of_late_changes_gives_the_model),
        TEST_IN_FOLDER(merged_runs_give_the_model),
        TEST_IN_FOLDER(a_late_old_key_fills_the_placeholders_of_the_new_one),
        TEST_IN_FOLDER(a_late_change_is_not_lost_in_a_merge),
    };
    test_prefer_memory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
