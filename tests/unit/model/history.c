#include "tests/unit/model/history.h"

#include "tests/unit/support.h"

/* Only these keys wait on locks, and they have no placeholders: the databases that send
 * placeholders date a change by its commit. */
enum {
    LOCKED_KEYS = 4
};

const char *const model_column_names[] = {"id",      "amount", "note", "body",
                                          "touched", "legacy", "tier", "extra"};
const char *const model_origin_names[] = {"east", "west"};

bool model_has(model_stage stage, model_column column)
{
    return (column != MODEL_LEGACY || stage < MODEL_LEGACY_DROPPED) &&
           (column != MODEL_TIER || stage >= MODEL_TIER_ADDED) &&
           (column != MODEL_EXTRA || stage >= MODEL_EXTRA_ADDED);
}

schema_type model_type(model_stage stage, model_column column)
{
    if (column == MODEL_AMOUNT && stage >= MODEL_AMOUNT_BIGINT) {
        return stage == MODEL_AMOUNT_DECIMAL ? (schema_type){SCHEMA_TYPE_DECIMAL, 21, 2}
                                             : (schema_type){SCHEMA_TYPE_BIGINT};
    }
    /* The dropped column is of a type of its own, so no added one looks like its new name. */
    bool text = column == MODEL_NOTE || column == MODEL_BODY || column == MODEL_LEGACY;
    return (schema_type){text ? SCHEMA_TYPE_STRING : SCHEMA_TYPE_INT};
}

/* One origin's database, and its connector. */
typedef struct {
    model_history *history;
    int origin;
    model_stage stage;
    model_row rows[MODEL_KEYS];
    int64_t *now_ms, position, altered_ms;
    base_date reach;
    size_t resumes_from; /* no event before this one is delivered again */
    state_mark marks[MODEL_PARTITIONS];
} source;

static int below(const source *self, int limit)
{
    return (int)test_below(&self->history->seed, (uint64_t)limit);
}

static base_date date_of(int64_t time_ms)
{
    return (base_date)(time_ms / BASE_DAY_MS);
}

static bool owns(const source *self, int key)
{
    return self->history->tagged || key % self->history->origins == self->origin;
}

static int pick_key(const source *self)
{
    int key;
    do {
        key = below(self, MODEL_KEYS);
    } while (!owns(self, key));
    return key;
}

static void produce(source *self, model_event event)
{
    schema_position position = {{(schema_uint128)event.position}};
    event.partition = event.key % MODEL_PARTITIONS;
    event.offset = (int64_t)self->history->events.count;
    event.record_ms = *self->now_ms;
    event.date = date_of(event.time_ms);
    event.reach = event.op == MODEL_READ ? self->reach : event.date;
    const schema_event change = {.op = SCHEMA_PUT,
                                 .phase =
                                     event.op == MODEL_READ ? SCHEMA_SNAPSHOT : SCHEMA_STREAMED,
                                 .positioned = true,
                                 .position = position,
                                 .log.total_order = true};
    const state_arrival arrival = {&change,
                                   {event.origin + 1, event.partition, event.offset},
                                   0,
                                   event.record_ms,
                                   event.time_ms};
    state_mark_advance(&self->marks[event.partition], &arrival, &event.stamped);
    event.moment = state_stamp_moment(state_stamp_bytes(&event.stamped.stamp));
    BASE_PUSH(&self->history->events, event);
}

static model_event describe(const source *self, model_op op, int key)
{
    model_event event = {op,
                         self->origin,
                         key,
                         .row = self->rows[key],
                         .time_ms = *self->now_ms,
                         .position = self->position};
    event.row.stage = self->stage;
    event.row.values[MODEL_ID] = key;
    return event;
}

/* Values are few, so that many changes change nothing or are undone. */
static void scramble(source *self, model_row *row, bool whole)
{
    for (model_column column = MODEL_AMOUNT; column < MODEL_COLUMNS; column++) {
        if (!model_has(self->stage, column)) {
            row->values[column] = column == MODEL_TIER ? MODEL_DEFAULT : MODEL_NULL;
        } else if (whole || below(self, column == MODEL_TOUCHED ? 2 : 7) == 0) {
            row->values[column] = below(self, 5) - 1;
        }
    }
    row->live = true;
}

static void hide_unchanged(const source *self, const model_row *before, model_event *event)
{
    for (model_column column = MODEL_NOTE; column <= MODEL_BODY; column++) {
        if (before->live && before->values[column] == event->row.values[column] && below(self, 4)) {
            event->row.values[column] = MODEL_PLACEHOLDER;
        }
    }
}

static void put(source *self, int key)
{
    model_row before = self->rows[key];
    scramble(self, &self->rows[key], !before.live);
    model_event event = describe(self, MODEL_PUT, key);
    if (key >= LOCKED_KEYS) {
        hide_unchanged(self, &before, &event);
    } else if (below(self, 2)) {
        int64_t began_ms = event.time_ms - below(self, BASE_DAY_MS / 2);
        event.time_ms = BASE_MAX(began_ms, self->altered_ms);
    }
    produce(self, event);
}

static void change_key(source *self, int from, int to)
{
    model_row before = self->rows[from];
    if (!before.live || self->rows[to].live || BASE_MIN(from, to) < LOCKED_KEYS) {
        put(self, from);
        return;
    }
    produce(self, describe(self, MODEL_MOVE_OUT, from));
    self->rows[from].live = false;
    self->rows[to] = before;
    scramble(self, &self->rows[to], false);
    model_event event = describe(self, MODEL_MOVE_IN, to);
    event.old_key = from;
    hide_unchanged(self, &before, &event);
    produce(self, event);
}

static void change_unseen(source *self, int count)
{
    while (count--) {
        model_row *row = &self->rows[pick_key(self)];
        scramble(self, row, !row->live);
        row->live = below(self, 4) != 0;
    }
}

static void read_table(source *self, bool finishes)
{
    int last = pick_key(self);
    scramble(self, &self->rows[last], !self->rows[last].live);
    self->position++;
    for (int key = 0; key < MODEL_KEYS; key++) {
        if (key != last && self->rows[key].live && (finishes || below(self, 2))) {
            produce(self, describe(self, MODEL_READ, key));
        }
        /* Some snapshots go on past midnight. */
        bool overnight = below(self, 3 * MODEL_KEYS) == 0;
        *self->now_ms += overnight ? BASE_DAY_MS - *self->now_ms % BASE_DAY_MS : 1;
    }
    model_event event = describe(self, MODEL_READ, last);
    event.last_read = finishes;
    produce(self, event);
}

static void take_snapshot(source *self)
{
    self->reach = date_of(*self->now_ms);
    for (bool finished = false; !finished; ++*self->now_ms) {
        finished = below(self, 3) != 0;
        change_unseen(self, 3);
        read_table(self, finished);
    }
    self->resumes_from = self->history->events.count;
}

/* The connector restarts from an offset that it committed a while ago. */
static void redeliver(source *self)
{
    size_t end = self->history->events.count, back = (size_t)below(self, 12);
    int64_t sent = self->position - (int64_t)back;
    for (size_t i = self->resumes_from; i < end; i++) {
        model_event event = self->history->events.items[i];
        if (event.origin == self->origin && event.position > sent) {
            produce(self, event);
        }
    }
}

static void take_step(source *self)
{
    int choice = below(self, 100), key = pick_key(self);
    self->position++;
    if (choice < 2) {
        produce(self, describe(self, MODEL_TRUNCATE, key));
        memset(self->rows, 0, sizeof self->rows);
    } else if (choice < 4 && date_of(*self->now_ms) < MODEL_FIRST_DAY + self->history->days) {
        take_snapshot(self);
    } else if (choice < 7) {
        redeliver(self);
    } else if (choice < 14 && self->stage < MODEL_AMOUNT_DECIMAL) {
        self->stage++;
        self->altered_ms = *self->now_ms;
    } else if (choice < 26 && self->rows[key].live) {
        produce(self, describe(self, MODEL_DELETE, key));
        self->rows[key].live = false;
    } else if (choice < 55) {
        change_key(self, key, pick_key(self));
    } else {
        put(self, key);
    }
}

void model_history_invent(model_history *history)
{
    /* The first date has few changes, so that at times all of them are late. */
    int64_t step_ms = BASE_DAY_MS * history->days / history->steps;
    int64_t now_ms = (MODEL_FIRST_DAY + 1) * BASE_DAY_MS - BASE_MIN(3 * step_ms, BASE_DAY_MS);
    source sources[MODEL_ORIGINS];
    for (int origin = 0; origin < MODEL_ORIGINS; origin++) {
        sources[origin] = (source){history, origin, .now_ms = &now_ms, .altered_ms = now_ms};
    }
    for (int step = 0; step < history->steps; step++) {
        source *self = &sources[below(sources, history->origins)];
        now_ms += 1 + below(self, (int)(2 * step_ms));
        if (self->position) {
            take_step(self);
            continue;
        }
        /* A connector finds a table with rows in it, and may be told not to read them. */
        self->position++;
        change_unseen(self, MODEL_KEYS / 2);
        if (below(self, 3)) {
            take_snapshot(self);
        }
    }
}
