/* Columns that DDL adds, drops and renames, from the source catalog to the rows that close and
 * open. */
#include "schema/row.h"
#include "schema/text.h"
#include "state/chain/catalog_columns.h"
#include "state/chain/catalog_json.h"
#include "state/chain/fold.h"
#include "tests/unit/support.h"

enum {
    KEYS = 4,
    DATES = 6,
    STEPS_MAX = 16
};

/* A statement, or else a row as in "id=1 a=x b:none=y", where b has the default "none". */
typedef struct {
    base_date date;
    const char *text;
    uint32_t origin;
} step;

typedef struct {
    state_source_catalog catalog;
    state_options options;
    state_changes changes[DATES][KEYS];
    base_buffer heads[KEYS], out;
    base_arena memory;
    size_t width;
} table;

static void alter(table *self, const step *next, const state_stamp *stamp)
{
    schema_ddl_actions actions = {0};
    char *statement = base_format("ALTER TABLE t %s", next->text);
    schema_ddl_read(base_bytes_of(statement), &actions);
    assert_true(actions.count);
    BASE_EACH (action, &actions) {
        assert_true(
            state_catalog_column_ddl(&self->catalog, next->origin, action, next->date, stamp));
        assert_false(
            state_catalog_column_ddl(&self->catalog, next->origin, action, next->date, stamp));
    }
    schema_ddl_actions_free(&actions);
    free(statement);
}

static void append_text(const char *text, base_buffer *row)
{
    schema_value value = schema_string(base_bytes_of(text));
    schema_row_encode(&value, 1, row);
}

static void put(table *self, const step *next, const state_stamp *stamp)
{
    state_source_catalog *catalog = &self->catalog;
    schema_layout layout = {0};
    base_buffer row = {0};
    char *fields = base_arena_text(&self->memory, base_bytes_of(next->text));
    for (char *value; (value = strsep(&fields, " "));) {
        char *default_value = strsep(&value, "="), *name = strsep(&default_value, ":");
        schema_layout_column *column =
            BASE_PUSH(&layout, {base_strdup(name), {SCHEMA_TYPE_STRING}});
        if (default_value) {
            append_text(default_value, &column->default_value);
        }
        append_text(value, &row);
    }
    if (catalog->key.names.count == 0 && layout.count) {
        BASE_PUSH(&catalog->key.names, base_strdup(layout.items[0].name));
    }
    uint32_t substream = state_catalog_substream(catalog, next->origin,
                                                 state_catalog_layout(catalog, &layout), NULL, 0);
    state_substream_note(&catalog->substreams.items[substream], next->date, stamp, 0);
    state_stamp_fields read = state_stamp_read(state_stamp_bytes(stamp));
    state_catalog_note_row(catalog, substream, false, next->date, stamp, &read);
    BASE_PUSH(&self->changes[next->date][strchr(next->text, '=')[1] - '0'],
              {substream, 0, base_arena_copy(&self->memory, state_stamp_bytes(stamp)),
               base_arena_copy(&self->memory, base_buffer_bytes(&row))});
    schema_layout_free(&layout);
    base_buffer_free(&row);
}

/* `number` is the step's place in the log. */
static void deliver(table *self, const step *next, size_t number)
{
    state_stamp stamp;
    state_stamp_make(&(state_stamp_fields){{(int64_t)number + 1, {{number + 1}}}}, &stamp);
    (strchr(next->text, '=') ? put : alter)(self, next, &stamp);
}

static bool write_row(void *context, bool closed, base_date start, const schema_value *values,
                      base_error *err)
{
    table *self = context;
    (void)start;
    (void)err;
    for (size_t i = 0; i < self->width; i++) {
        base_buffer_printf(&self->out, "%s", i ? "," : closed ? " -" : " +");
        schema_format(&values[i], &self->out);
    }
    return true;
}

static bool fold_keys(table *self, const state_date_rules *rules,
                      state_output_schema *output_schema)
{
    state_fold fold;
    state_fold_init(&fold, rules, output_schema, (state_fold_calls){write_row, self});
    bool ok = true;
    for (size_t i = 0; ok && i < KEYS; i++) {
        state_key_changes key = {.changes = self->changes[rules->date][i]};
        state_changes_order(rules, &key.changes);
        assert_true(state_head_decode(
            base_arena_copy(&self->memory, base_buffer_bytes(&self->heads[i])), &key.head));
        if (key.changes.count || rules->sweeps) {
            ok = state_fold_key(&fold, &key, &test_error);
            state_head_encode(&fold.after, &self->heads[i]);
        }
        free(key.head.items);
    }
    state_fold_free(&fold);
    return ok;
}

static bool fold_date(table *self, const state_timeline *timeline, base_date date)
{
    const state_decisions none = {0};
    state_date_rules rules;
    state_output_schema output_schema;
    state_rules_init(&rules, timeline, &none, BASE_DATE_NEVER, date);
    bool ok = state_output_schema_init(&output_schema, &rules, &test_error);
    base_buffer_printf(&self->out, "%s", date ? " |" : "|");
    for (; ok && self->width < output_schema.columns.count; self->width++) {
        base_buffer_printf(&self->out, " %s", output_schema.columns.items[self->width].column.name);
    }
    ok = ok && fold_keys(self, &rules, &output_schema);
    state_output_schema_free(&output_schema);
    state_rules_free(&rules);
    return ok;
}

/* Goes through the stored form of the source catalog. */
static void fold_dates(table *self, base_date last)
{
    state_source_catalog stored;
    state_timeline timeline;
    self->catalog.horizon = last + 1;
    state_catalog_copy(&self->catalog, &stored);
    state_timeline_init(&timeline, &stored, &self->options);
    bool ok = true;
    for (base_date date = 0; ok && date <= last; date++) {
        ok = fold_date(self, &timeline, date);
    }
    if (!ok) {
        base_buffer_printf(&self->out, " held for %s", state_hold_names[test_error.code]);
    }
    state_timeline_free(&timeline);
    state_catalog_free(&stored);
}

static void free_table(table *self)
{
    for (size_t key = 0; key < KEYS; key++) {
        for (size_t date = 0; date < DATES; date++) {
            free(self->changes[date][key].items);
        }
        base_buffer_free(&self->heads[key]);
    }
    state_catalog_free(&self->catalog);
    base_buffer_free(&self->out);
    base_arena_free(&self->memory);
}

/* For each date, `expected` has a bar, the new columns, and the rows that close and open. It must
 * not matter whether the steps are read in the log's order or against it. */
static void check(const step steps[STEPS_MAX], const char *expected)
{
    static const schema_column_settings no_renames;
    size_t count = 0;
    while (steps[count].text) {
        count++;
    }
    for (int backwards = 0; backwards < 2; backwards++) {
        table self = {.options = {"t", .renames = &no_renames, .first_date = BASE_DATE_ALWAYS}};
        state_catalog_init(&self.catalog);
        state_catalog_origin(&self.catalog, &(state_origin){"one", "one", "one"});
        state_catalog_origin(&self.catalog, &(state_origin){"two", "two", "two"});
        for (size_t i = 0; i < count; i++) {
            size_t number = backwards ? count - 1 - i : i;
            deliver(&self, &steps[number], number);
        }
        fold_dates(&self, steps[count - 1].date);
        assert_string_equal(base_buffer_text(&self.out), expected);
        free_table(&self);
    }
}

#define CHECK(expected, ...) check((const step[STEPS_MAX]){__VA_ARGS__}, expected)
#define ZERO_UUID "00000000-0000-0000-0000-000000000000"

static void a_renamed_column_keeps_its_name(void **state)
{
    (void)state;
    CHECK("| id a +1,x | | -1,x +1,y", {0, "id=1 a=x"}, {1, "RENAME COLUMN A TO b"},
          {1, "id=1 b=x"}, {2, "CHANGE b c TEXT"}, {2, "RENAME COLUMN c TO d"}, {2, "id=1 d=y"});
    CHECK("| id a +1,x | -1,x +1,y", {0, "id=1 a=x"}, {1, "RENAME COLUMN id TO nr"},
          {1, "nr=1 a=y"});
    CHECK("| id a b +1,x,y | -1,x,y +1,z,y", {0, "id=1 a=x b=y"},
          {1, "RENAME COLUMN a TO b, RENAME COLUMN b TO a"}, {1, "id=1 b=z a=y"});
}

static void a_new_column_that_takes_an_old_name_gets_a_suffix(void **state)
{
    (void)state;
    CHECK("| id a +1,x | a_2 -1,x, +1,x,y", {0, "id=1 a=x"}, {1, "CHANGE a b TEXT, ADD a TEXT"},
          {1, "id=1 b=x a=y"});
    CHECK("| id a +1,x | -1,x +1, +2,y", {0, "id=1 a=x"}, {1, "RENAME COLUMN a TO b"},
          {1, "DROP b"}, {1, "ADD a TEXT"}, {1, "id=2 a=y"});
}

static void a_layout_that_returns_may_stand_for_other_columns(void **state)
{
    (void)state;
    CHECK("| id a +1,x | b -1,x, +1,x,y +2,v, +3,,w | -1,x,y +1,,z -2,v, +2,,v", {0, "id=1 a=x"},
          {1, "id=2 a=v"}, {1, "ADD b TEXT"}, {1, "id=1 a=x b=y"}, {1, "DROP a, CHANGE b a TEXT"},
          {1, "id=3 a=w"}, {2, "id=1 a=z"}, {2, "id=2 a=v"});
}

static void a_rename_before_any_row_has_the_column_counts_for_nothing(void **state)
{
    (void)state;
    CHECK("| id b +1,x | d -1,x,5 +1,x,y", {0, "RENAME COLUMN a TO b"}, {0, "id=1 b=x"},
          {1, "ADD c INT DEFAULT 5"}, {1, "RENAME COLUMN c TO d"}, {1, "id=1 b=x d=y"});
    CHECK("| id a +1,x | held for rename", {0, "id=1 a=x"},
          {BASE_DATE_ALWAYS, "RENAME COLUMN a TO b"}, {1, "id=1 b=x"});
}

static void shards_migrate_at_their_own_times(void **state)
{
    (void)state;
    CHECK("| id a +1,x +2,y | +3,z | -2,y +2,w", {0, "id=1 a=x"}, {0, "id=2 a=y", 1},
          {1, "RENAME COLUMN a TO b"}, {1, "id=1 b=x"}, {1, "id=3 a=z", 1},
          {2, "RENAME COLUMN a TO b", 1}, {2, "id=2 b=w", 1});
    CHECK("| id a +1,x | | +2,y", {0, "id=1 a=x"}, {1, "RENAME COLUMN a TO b"}, {2, "id=2 b=y", 1});
    CHECK("| id a +1,x | +2, | +3,y", {0, "id=1 a=x"}, {1, "id=2", 1}, {2, "id=3 a=y"});
    CHECK("| id a +1,x +2,y | -2,y +2,", {0, "id=1 a=x"}, {0, "id=2 a=y", 1},
          {1, "DROP a, ADD a TEXT", 1});
}

static void ddl_alone_can_show_that_a_column_came_again(void **state)
{
    (void)state;
    CHECK("| id a +1,x +2,n | | -1,x +1,n | -1,n +1,y", {0, "id=1 a=x"}, {0, "id=2 a=n"},
          {1, "DROP a"}, {2, "ADD a TEXT DEFAULT 'n'"}, {3, "id=1 a:n=y"});
    CHECK("| id a +1,x | -1,x +1, +2, +3,z", {0, "id=1 a=x"}, {1, "id=2 a=y"},
          {1, "ADD a TEXT, DROP a"}, {1, "id=3 a=z"});
    CHECK("| id a +1,x | | +2,y", {0, "id=1 a=x"}, {1, "ADD COLUMN IF NOT EXISTS a TEXT"},
          {2, "id=2 a=y"});
    CHECK("| id a +1,x | held for type", {0, "id=1 a=x"}, {1, "DROP a, ADD a SERIAL"});
}

static void a_column_comes_again_for_every_older_row(void **state)
{
    (void)state;
    CHECK("| id a +1,x | +2, | +3, | +0,y -1,x +1,n -2, +2,n -3, +3,n", {0, "id=1 a=x"},
          {1, "id=2"}, {2, "id=3"}, {3, "id=0 a:n=y"});
    CHECK("| id a +1,x | b +2,y,z | -1,x,n +1,,n -2,y,z +2,,z", {0, "id=1 a=x"},
          {1, "id=2 a=y b:n=z"}, {2, "DROP a, ADD a TEXT"});
}

static void a_new_layout_is_compared_with_one_that_had_returned(void **state)
{
    (void)state;
    CHECK("| id +1 | a +2,x | +3, | b +0,,y", {0, "id=1"}, {1, "id=2 a=x"}, {2, "id=3"},
          {3, "id=0 b=y"});
    CHECK("| id a +1,x | +2, | -1,x +1,y | held for rename", {0, "id=1 a=x"}, {1, "id=2"},
          {2, "id=1 a=y"}, {3, "id=1 b=y"});
}

static void ddl_tells_what_older_rows_got(void **state)
{
    (void)state;
    CHECK("| id +1 | held for type", {0, "id=1"}, {1, "id=2 a:" ZERO_UUID "=x"});
    CHECK("| id +1 | a -1," ZERO_UUID " +1,x", {0, "id=1"},
          {1, "ADD a CHAR(36) DEFAULT '" ZERO_UUID "'"}, {1, "id=1 a:" ZERO_UUID "=x"});
    CHECK("| id +1 | held for type", {0, "id=1"}, {1, "ADD a INT AS (id + 1)"}, {1, "id=2 a=3"});
    CHECK("| id a +1,2", {0, "id=1"}, {0, "ADD a INT AS (id + 1)"}, {0, "id=1 a=2"});
    CHECK("| id +1 | a -1,0 +1,x", {0, "id=1"}, {1, "ADD a INT NOT NULL"}, {1, "id=1 a=x"});
    CHECK("| id +1 | a -1, +1,x", {0, "id=1"}, {1, "ADD a INT"}, {1, "ALTER a SET DEFAULT 7"},
          {1, "id=1 a:7=x"});
    CHECK("| id a +1,x | b -1,x, +1,,y", {0, "id=1 a=x"}, {1, "DROP a, ADD b TEXT"},
          {1, "id=1 b=y"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_renamed_column_keeps_its_name),
        cmocka_unit_test(a_new_column_that_takes_an_old_name_gets_a_suffix),
        cmocka_unit_test(a_layout_that_returns_may_stand_for_other_columns),
        cmocka_unit_test(a_rename_before_any_row_has_the_column_counts_for_nothing),
        cmocka_unit_test(shards_migrate_at_their_own_times),
        cmocka_unit_test(ddl_alone_can_show_that_a_column_came_again),
        cmocka_unit_test(a_column_comes_again_for_every_older_row),
        cmocka_unit_test(a_new_layout_is_compared_with_one_that_had_returned),
        cmocka_unit_test(ddl_tells_what_older_rows_got),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
