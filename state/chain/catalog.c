#include "state/chain/catalog.h"

#include <strings.h>

#include "base/map.h"
#include "schema/row.h"
#include "schema/text.h"
#include "state/chain/doubt.h"

typedef struct {
    uint32_t lane;
    base_date date;
    base_bytes stamp;
} debut;

typedef struct {
    state_catalog *catalog;
    const state_day *day;
    const state_roster *roster;
    const state_options *options;
    base_map numbers; /* of the columns, by name */
    base_error *err;
} builder;

static int compare_debuts(const void *left, const void *right)
{
    const debut *a = left, *b = right;
    return a->date != b->date ? BASE_ORDER(a->date, b->date)
                              : base_bytes_compare(a->stamp, b->stamp);
}

static uint32_t add_column(builder *self, const char *name, schema_type type, base_date since)
{
    state_catalog *catalog = self->catalog;
    base_map_put(&self->numbers, base_bytes_of(name), catalog->columns.count);
    BASE_PUSH(&catalog->columns,
              {{base_arena_text(&catalog->memory, base_bytes_of(name)), type}, since});
    return (uint32_t)catalog->columns.count - 1;
}

static bool set_fallback(builder *self, state_column *column, const schema_layout_column *source)
{
    const char *name = column->column.name;
    const char *text = schema_column_setting_of(&self->options->defaults, name, source->name);
    if (!text) {
        if (!schema_row_decode(base_buffer_bytes(&source->fallback), &column->fallback, 1)) {
            column->fallback.kind = SCHEMA_NULL;
        }
    } else if (strcasecmp(text, "null") != 0 &&
               !schema_parse(base_bytes_of(text), column->column.type, &column->fallback)) {
        return STATE_HOLD(self->err, STATE_HOLD_SETTINGS,
                          "default.%s is not a value of the column's type, %s. Correct it", name,
                          schema_type_format(column->column.type).text);
    }
    return true;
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

static bool place_column(builder *self, const schema_layout_column *source, const char *name,
                         base_date date, uint32_t *number)
{
    const char *forced = schema_column_setting_of(&self->options->types, name, source->name);
    schema_type type = source->type;
    BASE_ASSERT(!forced || schema_type_parse(forced, &type));
    size_t known;
    bool is_new = !base_map_get(&self->numbers, base_bytes_of(name), &known);
    *number = is_new ? add_column(self, name, type, date) : (uint32_t)known;
    state_column *column = &self->catalog->columns.items[*number];
    column->ignored |=
        schema_name_listed(&self->options->ignore, self->options->renames, source->name);
    return is_new ? set_fallback(self, column, source) : widen(self, column, type, date);
}

static bool map_layout(builder *self, state_mapping *mapping, const state_mapping *previous)
{
    const schema_layout *layout = mapping->layout;
    base_strings names = {0};
    mapping->columns = base_arena_alloc(&self->catalog->memory, layout->count, sizeof(uint32_t));
    bool ok = state_name_columns(self->day, layout, previous ? previous->layout : NULL,
                                 mapping->debut, mapping->imported, &names, self->err);
    for (size_t i = 0; ok && i < layout->count; i++) {
        mapping->columns[i] = STATE_NO_COLUMN;
        ok = !names.items[i] || place_column(self, &layout->items[i], names.items[i],
                                             mapping->debut, &mapping->columns[i]);
    }
    base_strings_free(&names);
    return ok;
}

static void add_origin_column(builder *self)
{
    const char *name = self->options->origin_column;
    self->catalog->origin_column =
        add_column(self, name, (schema_type){.id = SCHEMA_TYPE_STRING}, self->day->tagged_since);
    BASE_PUSH(&self->catalog->key, base_strdup(name));
}

static bool add_debut(builder *self, const debut *next)
{
    state_catalog *catalog = self->catalog;
    const state_lane *lane = &self->roster->lanes.items[next->lane];
    const schema_layout *layout = &self->roster->layouts.items[lane->layout];
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < catalog->mappings.count; i++) {
        const state_mapping *mapping = &catalog->mappings.items[i];
        bool kin = mapping->origin == lane->origin && mapping->imported == lane->imported;
        previous = kin && !lane->imported ? i : previous;
        if (kin && mapping->layout == layout) {
            catalog->lane_mappings[next->lane] = (uint32_t)i;
            return true;
        }
    }
    if (next->date > self->day->tagged_since && catalog->origin_column == STATE_NO_COLUMN) {
        add_origin_column(self);
    }
    catalog->lane_mappings[next->lane] = (uint32_t)catalog->mappings.count;
    catalog->widest_layout = BASE_MAX(catalog->widest_layout, layout->count);
    state_mapping *mapping =
        BASE_PUSH(&catalog->mappings, {lane->origin, layout, next->date, lane->imported});
    return map_layout(self, mapping,
                      previous == SIZE_MAX ? NULL : &catalog->mappings.items[previous]);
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
        mapping->identical = mapping->layout->count == count;
        mapping->complete = true;
        for (size_t i = 0; i < mapping->layout->count; i++) {
            mapping->identical &= mapping->columns[i] == i;
            mapping->complete &= mapping->columns[i] != STATE_NO_COLUMN;
            if (mapping->columns[i] != STATE_NO_COLUMN) {
                mapping->has[mapping->columns[i]] = true;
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

bool state_catalog_init(state_catalog *catalog, const state_day *day, base_error *err)
{
    const state_roster *roster = day->timeline->roster;
    builder self = {catalog, day, roster, day->timeline->options, .err = err};
    *catalog = (state_catalog){.origin_column = STATE_NO_COLUMN,
                               .caster.local_instants = self.options->local_instants};
    catalog->lane_mappings =
        base_arena_alloc(&catalog->memory, roster->lanes.count, sizeof(uint32_t));
    BASE_EACH (name, &roster->key.names) {
        BASE_PUSH(&catalog->key, schema_output_name(self.options->renames, *name));
    }
    BASE_ARRAY(debut) debuts = {0};
    for (uint32_t i = 0; i < roster->lanes.count; i++) {
        base_date date = state_lane_debut(day->timeline, i);
        if (date <= day->date) {
            BASE_PUSH(&debuts, {i, date, state_stamp_bytes(&roster->lanes.items[i].first_stamp)});
        }
    }
    BASE_SORT(&debuts, compare_debuts);
    bool ok = true;
    for (size_t i = 0; ok && i < debuts.count; i++) {
        ok = add_debut(&self, &debuts.items[i]);
    }
    if (ok && day->date >= day->tagged_since && catalog->origin_column == STATE_NO_COLUMN) {
        add_origin_column(&self);
    }
    ok = ok && cast_fallbacks(&self);
    if (ok) {
        finish_mappings(catalog, roster->origins.count);
    }
    free(debuts.items);
    base_map_free(&self.numbers);
    return ok;
}

void state_catalog_free(state_catalog *catalog)
{
    free(catalog->columns.items);
    free(catalog->mappings.items);
    base_strings_free(&catalog->key);
    base_arena_free(&catalog->memory);
    schema_caster_free(&catalog->caster);
}

bool state_catalog_spread(const state_catalog *catalog, state_row row, base_date start,
                          schema_value *scratch, schema_value *values)
{
    const state_mapping *mapping = state_catalog_mapping(catalog, row.lane);
    if (!schema_row_decode(row.row, mapping->identical ? values : scratch,
                           mapping->layout->count)) {
        return false;
    }
    for (size_t i = 0; !mapping->identical && i < catalog->columns.count; i++) {
        values[i] = start <= mapping->falls_back_until[i] ? catalog->columns.items[i].fallback
                                                          : (schema_value){SCHEMA_NULL};
    }
    for (size_t i = 0; !mapping->identical && i < mapping->layout->count; i++) {
        if (mapping->columns[i] != STATE_NO_COLUMN) {
            values[mapping->columns[i]] = scratch[i];
        }
    }
    return true;
}
