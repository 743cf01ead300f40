#include "state/chain/output_schema.h"

#include <strings.h>

#include "schema/row.h"
#include "schema/text.h"
#include "state/chain/column_default.h"
#include "state/chain/order.h"
#include "state/chain/rename_check.h"
#include "state/chain/row_header.h"

typedef struct {
    state_catalog *catalog;
    const state_day *day;
    const state_roster *roster;
    const state_options *options;
    BASE_ARRAY(const state_naming *) namings; /* by mapping */
    base_error *err;
} builder;

static uint32_t add_column(builder *self, const char *name, schema_type type, base_date since)
{
    state_catalog *catalog = self->catalog;
    base_map_put(&catalog->numbers, base_bytes_of(name), catalog->columns.count);
    BASE_PUSH(&catalog->columns,
              {{base_arena_text(&catalog->memory, base_bytes_of(name)), type}, since});
    return (uint32_t)catalog->columns.count - 1;
}

bool state_hold_computed(const state_day *day, const char *name, base_error *err)
{
    return STATE_HOLD(
        err, STATE_HOLD_TYPE,
        "column %s was added with a default that the database may have computed, such "
        "as now(), and no event has the values that older rows got. Say what they read "
        "as with `default.%s = VALUE` or `default.%s = null` in [table %s]; a new "
        "snapshot then brings their true values",
        name, name, name, day->timeline->options->table);
}

/* Replaces the value if default.COLUMN is set. */
static bool apply_default_setting(builder *self, const schema_column *column, const char *source,
                                  schema_value *value)
{
    const char *text = schema_column_setting_of(&self->options->defaults, column->name, source);
    if (!text) {
        return true;
    }
    value->kind = SCHEMA_NULL;
    return strcasecmp(text, "null") == 0 ||
           schema_parse(base_bytes_of(text), column->type, value) ||
           STATE_HOLD(self->err, STATE_HOLD_SETTINGS,
                      "default.%s is not a value of the column's type, %s. Correct it",
                      column->name, schema_type_format(column->type).text);
}

/* Rows of the column's first date may all have it, so for those the hold waits until one is read.
 */
static bool set_fallback(builder *self, state_column *column, const state_naming *naming,
                         const schema_layout_column *source, const char *setting)
{
    const char *name = column->column.name;
    const state_addition *addition =
        state_evolution_addition(&self->day->evolution, naming->origin, name);
    if (!addition || addition->stale.size) {
        bool unchecked = naming->lane < self->roster->columns.unlogged_lanes && !naming->later;
        column->fallback =
            unchecked ? state_schema_default(source)
                      : state_added_value(&(state_addition){.source = source}, source->type);
    } else {
        column->fallback = state_added_value(addition, source->type);
    }
    if (!apply_default_setting(self, &column->column, setting, &column->fallback)) {
        return false;
    }
    column->computed = column->fallback.kind == SCHEMA_MISSING;
    column->fallback.kind = column->computed ? SCHEMA_NULL : column->fallback.kind;
    return !column->computed || self->catalog->mappings.items[0].debut == column->since ||
           state_hold_computed(self->day, name, self->err);
}

static bool widen(builder *self, state_column *column, schema_type type, base_date date)
{
    schema_type old = column->column.type;
    const char *name = column->column.name;
    return schema_type_widen(old, type, &column->column.type) ||
           STATE_HOLD(self->err, STATE_HOLD_TYPE,
                      "column %s changed from %s to %s on %s. Give it a type that takes both, such "
                      "as `type.%s = string` in [table %s]",
                      name, schema_type_format(old).text, schema_type_format(type).text,
                      base_date_format(date).text, name, self->options->table);
}

/* Settings may name a column as the source does, unless the files have another of that name. */
static const char *setting_name(const builder *self, const state_naming *naming,
                                const schema_layout_column *source, const char *name)
{
    if (!naming->aliased) {
        return source->name;
    }
    char *plain = schema_output_name(self->options->renames, source->name);
    bool taken = strcmp(plain, name) != 0 &&
                 base_map_get(&self->catalog->numbers, base_bytes_of(plain), &(size_t){0});
    free(plain);
    return taken ? name : source->name;
}

static bool place_column(builder *self, const state_naming *naming,
                         const schema_layout_column *source, const char *name, uint32_t *number)
{
    const char *setting = setting_name(self, naming, source, name);
    const char *forced = schema_column_setting_of(&self->options->types, name, setting);
    schema_type type = source->type;
    BASE_ASSERT(!forced || schema_type_parse(forced, &type));
    size_t known;
    bool is_new = !base_map_get(&self->catalog->numbers, base_bytes_of(name), &known);
    *number = is_new ? add_column(self, name, type, naming->date) : (uint32_t)known;
    state_column *column = &self->catalog->columns.items[*number];
    column->ignored |= schema_name_listed(&self->options->ignore, self->options->renames, setting);
    return is_new ? set_fallback(self, column, naming, source, setting)
                  : widen(self, column, type, naming->date);
}

static bool map_layout(builder *self, state_mapping *mapping, const state_naming *naming,
                       const state_naming *previous)
{
    const schema_layout *layout = mapping->layout;
    bool *taken = base_alloc(layout->count, sizeof *taken);
    mapping->columns = base_arena_alloc(&self->catalog->memory, layout->count, sizeof(uint32_t));
    bool ok = state_check_names(self->day, naming, previous, taken, self->err);
    for (size_t i = 0; ok && i < layout->count; i++) {
        mapping->columns[i] = STATE_NO_COLUMN;
        ok = taken[i] ||
             place_column(self, naming, &layout->items[i], naming->names[i], &mapping->columns[i]);
    }
    free(taken);
    return ok;
}

static void add_origin_column(builder *self)
{
    const char *name = self->options->origin_column;
    self->catalog->origin_column =
        add_column(self, name, (schema_type){.id = SCHEMA_TYPE_STRING}, self->day->tagged_since);
    BASE_PUSH(&self->catalog->key, base_strdup(name));
}

static bool have_same_names(const state_naming *a, const state_naming *b, size_t count)
{
    for (size_t i = 0; a->names != b->names && i < count; i++) {
        if (strcmp(a->names[i], b->names[i]) != 0) {
            return false;
        }
    }
    return true;
}

static void assign_mapping(state_catalog *catalog, const state_naming *naming, size_t mapping)
{
    if (naming->later) {
        BASE_PUSH(&catalog->remappings, {naming->lane, (uint32_t)mapping,
                                         base_arena_copy(&catalog->memory, naming->stamp)});
    } else {
        catalog->lane_mappings[naming->lane] = (uint32_t)mapping;
    }
}

static bool add_naming(builder *self, const state_naming *next)
{
    state_catalog *catalog = self->catalog;
    const state_lane *lane = &self->roster->lanes.items[next->lane];
    const schema_layout *layout = &self->roster->layouts.items[lane->layout];
    const state_naming *previous = NULL;
    for (size_t i = 0; i < self->namings.count; i++) {
        const state_mapping *mapping = &catalog->mappings.items[i];
        bool kin = mapping->origin == lane->origin && mapping->imported == lane->imported;
        previous = kin && !lane->imported ? self->namings.items[i] : previous;
        if (kin && mapping->layout == layout &&
            have_same_names(self->namings.items[i], next, layout->count)) {
            assign_mapping(catalog, next, i);
            return true;
        }
    }
    if (next->date > self->day->tagged_since && catalog->origin_column == STATE_NO_COLUMN) {
        add_origin_column(self);
    }
    assign_mapping(catalog, next, catalog->mappings.count);
    catalog->widest_layout = BASE_MAX(catalog->widest_layout, layout->count);
    BASE_PUSH(&self->namings, next);
    state_mapping *mapping =
        BASE_PUSH(&catalog->mappings, {lane->origin, layout, next->date, lane->imported});
    return map_layout(self, mapping, next,
                      next->returned && !lane->imported ? next->returned : previous);
}

/* A layout that lacks a column is from before the origin had it, or from after it was dropped. Only
 * the former reads as the default, and only until the origin gets the column: a schema that returns
 * after that has dropped it. An import is told by the date on which the table got the column. */
static void note_absences(state_catalog *catalog, state_mapping *mapping, base_date *origin_since)
{
    size_t count = catalog->columns.count;
    mapping->falls_back_until = base_arena_alloc(&catalog->memory, count, sizeof(base_date));
    for (size_t i = 0; i < count; i++) {
        mapping->falls_back_until[i] =
            mapping->imported ? catalog->columns.items[i].since : origin_since[i];
        origin_since[i] = mapping->has[i] && !mapping->imported ? mapping->debut : origin_since[i];
    }
}

static void finish_mappings(state_catalog *catalog, size_t origin_count)
{
    size_t count = catalog->columns.count;
    BASE_EACH (mapping, &catalog->mappings) {
        mapping->has = base_arena_alloc(&catalog->memory, count, sizeof(bool));
        mapping->json = base_arena_alloc(&catalog->memory, count, sizeof(bool));
        mapping->identical = mapping->layout->count == count;
        mapping->complete = true;
        for (size_t i = 0; i < mapping->layout->count; i++) {
            mapping->identical &= mapping->columns[i] == i;
            mapping->complete &= mapping->columns[i] != STATE_NO_COLUMN;
            if (mapping->columns[i] != STATE_NO_COLUMN) {
                mapping->has[mapping->columns[i]] = true;
                mapping->json[mapping->columns[i]] = mapping->layout->items[i].json;
            }
        }
    }
    base_date *since = base_alloc(origin_count * count, sizeof *since);
    bool *had = base_alloc(origin_count * count, sizeof *had);
    for (size_t i = 0; i < origin_count * count; i++) {
        since[i] = BASE_DATE_NEVER;
    }
    for (size_t i = catalog->mappings.count; i--;) {
        state_mapping *mapping = &catalog->mappings.items[i];
        note_absences(catalog, mapping, since + mapping->origin * count);
    }
    BASE_EACH (mapping, &catalog->mappings) {
        for (size_t i = 0; !mapping->imported && i < count; i++) {
            bool *known = &had[mapping->origin * count + i];
            *known |= mapping->has[i];
            mapping->falls_back_until[i] = *known ? BASE_DATE_ALWAYS : mapping->falls_back_until[i];
        }
    }
    free(since);
    free(had);
}

static bool cast_fallbacks(builder *self)
{
    BASE_EACH (column, &self->catalog->columns) {
        schema_value *fallback = &column->fallback;
        column->fitting = schema_fitting_kind(column->column.type);
        if (!schema_cast(&self->catalog->caster, fallback, column->column.type)) {
            if (column->since > self->day->timeline->start) {
                return STATE_HOLD(self->err, STATE_HOLD_TYPE,
                                  "the default of column %s does not fit %s. Set `default.%s = "
                                  "VALUE` in [table %s]",
                                  column->column.name, schema_type_format(column->column.type).text,
                                  column->column.name, self->options->table);
            }
            fallback->kind = SCHEMA_NULL;
        }
        if (fallback->kind >= SCHEMA_TEXT) {
            fallback->bytes = base_arena_copy(&self->catalog->memory, fallback->bytes);
        }
    }
    return true;
}

/* A key has no default, and its rows are found by the values that they have. */
static bool add_reset(builder *self, const state_addition *addition)
{
    state_catalog *catalog = self->catalog;
    size_t number;
    if (!base_map_get(&catalog->numbers, base_bytes_of(addition->name), &number) ||
        base_strings_find(&catalog->key, addition->name) >= 0) {
        return true;
    }
    const schema_column *column = &catalog->columns.items[number].column;
    const schema_layout_column *source = addition->source;
    schema_value value = state_added_value(addition, source ? source->type : column->type);
    if (!apply_default_setting(self, column, source ? source->name : column->name, &value)) {
        return false;
    }
    base_buffer row = {0};
    schema_row_encode(&value, 1, &row);
    BASE_PUSH(&catalog->resets, {addition->origin, (uint32_t)number, addition->date,
                                 base_arena_copy(&catalog->memory, addition->stale),
                                 base_arena_copy(&catalog->memory, addition->back),
                                 base_arena_copy(&catalog->memory, base_buffer_bytes(&row))});
    base_buffer_free(&row);
    return true;
}

bool state_catalog_init(state_catalog *catalog, const state_day *day, base_error *err)
{
    const state_roster *roster = day->timeline->roster;
    builder self = {catalog, day, roster, day->timeline->options, .err = err};
    *catalog = (state_catalog){.roster = roster,
                               .origin_column = STATE_NO_COLUMN,
                               .caster.local_instants = self.options->local_instants};
    catalog->lane_mappings =
        base_arena_alloc(&catalog->memory, roster->lanes.count, sizeof(uint32_t));
    BASE_EACH (name, &day->evolution.key) {
        BASE_PUSH(&catalog->key, base_strdup(*name));
    }
    bool ok = true;
    BASE_EACH (naming, &day->evolution.namings) {
        ok = ok && (naming->date > day->date || add_naming(&self, naming));
    }
    BASE_EACH (addition, &day->evolution.additions) {
        ok = ok &&
             (addition->date > day->date || !addition->stale.size || add_reset(&self, addition));
    }
    if (ok && day->date >= day->tagged_since && catalog->origin_column == STATE_NO_COLUMN) {
        add_origin_column(&self);
    }
    ok = ok && cast_fallbacks(&self);
    if (ok) {
        finish_mappings(catalog, roster->origins.count);
    }
    free(self.namings.items);
    return ok;
}

void state_catalog_free(state_catalog *catalog)
{
    free(catalog->columns.items);
    free(catalog->mappings.items);
    free(catalog->remappings.items);
    free(catalog->resets.items);
    base_map_free(&catalog->numbers);
    base_strings_free(&catalog->key);
    base_arena_free(&catalog->memory);
    schema_caster_free(&catalog->caster);
}

uint64_t state_catalog_naming(const state_catalog *catalog, uint32_t lane, base_bytes stamp)
{
    const state_roster *roster = catalog->roster;
    uint64_t naming = 0;
    BASE_EACH (later, &catalog->remappings) {
        naming +=
            later->lane == lane && state_roster_compare(roster, roster->lanes.items[lane].origin,
                                                        stamp, later->stamp) >= 0;
    }
    return naming;
}

const state_mapping *state_catalog_remapping(const state_catalog *catalog, uint32_t lane,
                                             uint64_t naming)
{
    uint32_t mapping = catalog->lane_mappings[lane];
    for (size_t i = 0; naming && i < catalog->remappings.count; i++) {
        if (catalog->remappings.items[i].lane == lane) {
            mapping = catalog->remappings.items[i].mapping;
            naming--;
        }
    }
    return &catalog->mappings.items[mapping];
}

/* Puts what a row's resets give into the values that were spread over the catalog's columns. */
static bool apply_resets(const state_catalog *catalog, base_bytes resets, schema_value *values)
{
    for (base_reader rest = base_reader_of(resets); base_reader_left(&rest);) {
        base_bytes name = base_read_sized(&rest), value = base_read_sized(&rest);
        size_t column;
        if (base_map_get(&catalog->numbers, name, &column) &&
            !schema_row_decode(value, &values[column], 1)) {
            return false;
        }
    }
    return true;
}

bool state_catalog_spread(const state_catalog *catalog, state_row row, base_date start,
                          schema_value *scratch, schema_value *values)
{
    state_row_parts parts = state_row_split(row.row);
    const state_mapping *mapping = state_catalog_remapping(catalog, row.lane, parts.naming);
    if (!schema_row_decode(parts.values, mapping->identical ? values : scratch,
                           mapping->layout->count)) {
        return false;
    }
    /* A reset opens a version of a row that is older than its start. */
    start = parts.resets.size ? BASE_DATE_ALWAYS + 1 : start;
    for (size_t i = 0; !mapping->identical && i < catalog->columns.count; i++) {
        const state_column *column = &catalog->columns.items[i];
        values[i] = start > mapping->falls_back_until[i] ? (schema_value){SCHEMA_NULL}
                    : column->computed                   ? (schema_value){SCHEMA_MISSING}
                                                         : column->fallback;
    }
    for (size_t i = 0; !mapping->identical && i < mapping->layout->count; i++) {
        if (mapping->columns[i] != STATE_NO_COLUMN) {
            values[mapping->columns[i]] = scratch[i];
        }
    }
    return !parts.resets.size || apply_resets(catalog, parts.resets, values);
}
