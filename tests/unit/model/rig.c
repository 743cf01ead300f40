#include "tests/unit/model/rig.h"

#include "base/file.h"
#include "schema/row.h"
#include "schema/text.h"
#include "state/draft.h"
#include "state/journal.h"
#include "tests/unit/support.h"

void model_rig_open(model_rig *rig, const model_history *history, const char *folder)
{
    static const schema_column_settings no_renames;
    *rig =
        (model_rig){folder,
                    state_engine_new(BASE_MIB),
                    {.table = "orders", .renames = &no_renames, .first_date = history->first_date}};
    BASE_PUSH(&rig->options.ignore, base_strdup(model_column_names[MODEL_TOUCHED]));
    BASE_PUSH(&rig->options.always_skip, base_strdup("partial"));
    state_ledger *ledger = &rig->ledger;
    assert_ok(state_ledger_open(ledger, rig->engine, folder, &test_error));
    BASE_PUSH(&ledger->roster.key.names, base_strdup(model_column_names[MODEL_ID]));
    ledger->roster.key.types[0] = model_type(MODEL_ORIGINAL, MODEL_ID);
    if (history->tagged) {
        rig->options.origin_column = "shard";
        ledger->tagged_since = BASE_DATE_ALWAYS;
    }
    state_choice choice = history->keeps_unread ? STATE_CHOICE_SKIP : STATE_CHOICE_FULL;
    BASE_EACH (event, &history->events) {
        if (event->last_read) {
            base_date date = BASE_MAX(event->date, history->first_date);
            BASE_PUSH(&ledger->decisions, {STATE_HOLD_RESNAPSHOT, date, date, choice});
        }
    }
}

void model_rig_close(model_rig *rig)
{
    state_ledger_close(&rig->ledger);
    state_engine_free(rig->engine);
    state_batch_free(&rig->batch);
    base_strings_free(&rig->options.ignore);
    base_strings_free(&rig->options.always_skip);
    model_chain_free(&rig->published);
    assert_ok(base_remove_tree(rig->folder, &test_error));
}

/* A row is its values one after another. */
static void append_value(int number, schema_type type, base_buffer *row)
{
    schema_value value = {number == MODEL_PLACEHOLDER ? SCHEMA_MISSING : SCHEMA_NULL};
    char *text = base_format("%d", number);
    assert_true(number < 0 || schema_parse(base_bytes_of(text), type, &value));
    schema_row_encode(&value, 1, row);
    free(text);
}

static uint32_t enter_lane(state_roster *roster, const model_event *event)
{
    schema_layout layout = {0};
    for (model_column column = 0; column < MODEL_COLUMNS; column++) {
        if (model_has(event->row.stage, column)) {
            schema_layout_column *added =
                BASE_PUSH(&layout, {base_strdup(model_column_names[column]),
                                    model_type(event->row.stage, column)});
            if (column == MODEL_LEGACY || column == MODEL_TIER) {
                append_value(MODEL_DEFAULT, added->type, &added->fallback);
            }
        }
    }
    char *name = base_strdup(model_origin_names[event->origin]);
    schema_position position = {{(schema_uint128)event->position}};
    uint32_t lane = state_roster_lane(
        roster, state_roster_origin(roster, &(state_origin){name, name, name, event->origin}),
        state_roster_layout(roster, &layout), event->op == MODEL_READ ? &position : NULL,
        event->date);
    free(name);
    schema_layout_free(&layout);
    return lane;
}

static base_bytes encode_key(const model_rig *rig, int key, base_buffer *out)
{
    schema_value value = schema_integer(SCHEMA_INTEGER, key);
    schema_key_encode(&rig->ledger.roster.key, &value, out);
    return base_buffer_bytes(out);
}

static void add_to_batch(model_rig *rig, const model_event *event, state_change change)
{
    base_buffer key = {0}, old_key = {0}, row = {0};
    if (event->op >= MODEL_DELETE) {
        change.flags = STATE_CHANGE_DELETE | (event->op == MODEL_MOVE_OUT) * STATE_CHANGE_MOVES;
    }
    for (model_column column = 0; event->op < MODEL_DELETE && column < MODEL_COLUMNS; column++) {
        int number = event->row.values[column];
        if (model_has(event->row.stage, column)) {
            append_value(number, model_type(event->row.stage, column), &row);
            change.flags |= (number == MODEL_PLACEHOLDER) * STATE_CHANGE_PARTIAL;
        }
    }
    if (event->op == MODEL_MOVE_IN) {
        change.old_key = encode_key(rig, event->old_key, &old_key);
    }
    change.row = base_buffer_bytes(&row);
    state_batch_add(&rig->batch, event->date, encode_key(rig, event->key, &key), &change);
    base_buffer_free(&key);
    base_buffer_free(&old_key);
    base_buffer_free(&row);
}

void model_rig_deliver(model_rig *rig, model_event *event)
{
    state_roster *roster = &rig->ledger.roster;
    state_stamp stamp = event->stamped.stamp;
    uint32_t number = enter_lane(roster, event);
    state_lane *lane = &roster->lanes.items[number];
    state_lane_note(lane, event->date, &stamp, event->record_ms);
    bool *streamed = &rig->streamed[event->origin][event->partition];
    if (event->op == MODEL_READ) {
        lane->reads.has_last |= event->last_read;
        lane->reads.after_stream |= *streamed;
    } else {
        *streamed = true;
    }
    if (event->op == MODEL_TRUNCATE) {
        state_roster_truncate(roster, &(state_truncate){lane->origin, event->date, stamp});
    } else {
        add_to_batch(rig, event, (state_change){number, 0, state_stamp_bytes(&stamp)});
    }
    event->delivered = true;
}

void model_rig_spill(model_rig *rig)
{
    size_t runs = rig->ledger.journal.count;
    assert_ok(state_journal_append(&rig->ledger, &rig->batch, &test_error));
    assert_ok(state_ledger_commit(&rig->ledger, &test_error));
    rig->merges += rig->ledger.journal.count < runs;
}

/* What a draft has handed out. */
typedef struct {
    model_chain chain;
    bool handed[MODEL_DAYS_MAX];
    base_buffer *text;
    size_t width;
} stage;

static bool begin_date(void *context, const state_day *day, const state_catalog *catalog,
                       bool *wanted, base_error *err)
{
    stage *self = context;
    *wanted = true;
    self->text = model_chain_date(&self->chain, day->date);
    self->width = catalog->columns.count;
    BASE_EACH (column, &catalog->columns) {
        base_buffer_printf(self->text, "%s %s, ", column->column.name,
                           schema_type_format(column->column.type).text);
    }
    return !self->handed[day->date - MODEL_FIRST_DAY] ||
           BASE_FAIL(err, BASE_FAILED, "a draft handed out a date twice");
}

static bool write_row(void *context, bool closed, base_date start, const schema_value *values,
                      base_error *err)
{
    stage *self = context;
    (void)err;
    base_buffer_printf(self->text, "\n%s %d:", closed ? "closed" : "opened", start);
    for (size_t i = 0; i < self->width; i++) {
        base_buffer_put(self->text, ' ');
        schema_format(&values[i], self->text);
        base_buffer_put(self->text, ',');
    }
    return true;
}

static bool skip_trail(void *context, base_bytes key, base_bytes entry, base_error *err)
{
    (void)context;
    (void)err;
    return key.size && entry.size;
}

static bool end_date(void *context, uint64_t unavailable, state_date *date, base_error *err)
{
    stage *self = context;
    (void)unavailable;
    (void)err;
    self->handed[date->date - MODEL_FIRST_DAY] = true;
    date->revision++;
    return true;
}

static void fold(model_rig *rig, const state_timeline *timeline, bool restates, bool commits)
{
    stage staged = {0};
    state_output output = {begin_date, write_row, skip_trail, NULL, end_date, &staged};
    state_draft draft = {&rig->ledger, timeline, &output};
    base_date first = rig->ledger.first;
    assert_ok(restates ? state_draft_restate(&draft, &test_error)
                       : state_draft_close(&draft, &test_error));
    assert_ok(!commits || state_draft_commit(&draft, &test_error));
    for (base_date day = 0; commits && day < MODEL_DAYS_MAX; day++) {
        if (staged.handed[day]) {
            base_buffer_set(&rig->published.dates[day],
                            base_buffer_bytes(&staged.chain.dates[day]));
            rig->restated += restates;
            rig->prepended += restates && MODEL_FIRST_DAY + day < first;
        }
    }
    state_draft_free(&draft);
    model_chain_free(&staged.chain);
}

void model_rig_crash(model_rig *rig)
{
    state_timeline timeline;
    model_rig_spill(rig);
    state_timeline_init(&timeline, &rig->ledger.roster, &rig->options);
    fold(rig, &timeline, true, false);
    state_timeline_free(&timeline);
    state_ledger_close(&rig->ledger);
    assert_ok(state_ledger_open(&rig->ledger, rig->engine, rig->folder, &test_error));
}

void model_rig_publish(model_rig *rig, base_date horizon, base_date until)
{
    state_ledger *ledger = &rig->ledger;
    state_timeline timeline;
    model_rig_spill(rig);
    state_timeline_init(&timeline, &ledger->roster, &rig->options);
    fold(rig, &timeline, true, true);
    ledger->roster.horizon = BASE_MIN(horizon, ledger->last);
    state_journal_expire(ledger, &timeline);
    while (state_next_date(ledger, &timeline) <= until) {
        fold(rig, &timeline, false, true);
    }
    state_timeline_free(&timeline);
}
