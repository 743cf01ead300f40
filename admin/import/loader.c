#include "admin/import/loader.h"

#include <inttypes.h>
#include <strings.h>

#include "admin/import/binding.h"
#include "admin/inspect/display.h"
#include "schema/row.h"
#include "schema/text.h"

enum {
    QUOTED_CELLS_MAX = 100
};

typedef struct {
    consumer_load *load;
    consumer_importer *importer;
    schema_file *file;
    consumer_binding binding;
    consumer_imported next;
    base_buffer key, value;
} reader;

static bool refuse(reader *self, const char *column, const schema_value *value, const char *why,
                   base_error *err)
{
    self->value.size = 0;
    consumer_show_text(value->kind == SCHEMA_NULL ? (base_bytes){0} : value->bytes,
                       QUOTED_CELLS_MAX, &self->value);
    return BASE_FAIL(err, BASE_INVALID, "column %s: \"%s\" %s", column,
                     base_buffer_text(&self->value), why);
}

/* Whatever stands for "no end", as a date or not: 9999-12-31, 99999999, 0000-00-00 or nothing. */
static bool is_sentinel(const schema_value *value)
{
    return value->kind == SCHEMA_NULL || value->bytes.size == 0 ||
           (value->bytes.size >= 4 && (memcmp(value->bytes.data, "9999", 4) == 0 ||
                                       memcmp(value->bytes.data, "0000", 4) == 0));
}

/* A closed interval may end in a day's last second. */
static bool read_date(const schema_value *text, bool ends, base_date *date)
{
    schema_value time;
    if (text->kind == SCHEMA_NULL ||
        !schema_parse(text->bytes, (schema_type){SCHEMA_TYPE_TIMESTAMP}, &time)) {
        return false;
    }
    int64_t clock = base_floor_mod(time.seconds, BASE_DAY_SECONDS);
    *date = (base_date)base_floor_div(time.seconds, BASE_DAY_SECONDS);
    return clock == 0 || (ends && clock == BASE_DAY_SECONDS - 1);
}

static bool read_interval(reader *self, const schema_value *row, base_error *err)
{
    consumer_table *table = self->importer->table;
    const schema_value *start = &row[self->binding.start], *end = &row[self->binding.end];
    if (!read_date(start, false, &self->next.start)) {
        return refuse(self, table->options.chain.start_column, start,
                      "is not a date such as 2026-03-01", err);
    }
    self->next.end = BASE_DATE_NEVER;
    return is_sentinel(end) || read_date(end, true, &self->next.end) ||
           refuse(self, table->options.chain.end_column, end, "is not a date such as 2026-03-01",
                  err);
}

static const state_origin *find_origin(const state_roster *roster, const schema_value *name)
{
    BASE_EACH (origin, &roster->origins) {
        if (name->kind != SCHEMA_NULL && base_bytes_is(name->bytes, origin->name)) {
            return origin;
        }
    }
    return NULL;
}

static bool read_origin(reader *self, const schema_value *name, base_error *err)
{
    consumer_table *table = self->importer->table;
    state_roster *roster = &table->intake.roster;
    const state_origin *origin = find_origin(roster, name);
    origin = origin ? origin : find_origin(&self->importer->shapes.sample, name);
    if (!origin) {
        return refuse(self, table->options.state.origin_column, name,
                      "is no origin of the table's topics, such as SOURCE.DATABASE.TABLE", err);
    }
    self->next.lane =
        state_roster_import_lane(roster, state_roster_origin(roster, origin), self->binding.layout);
    return true;
}

static bool read_key(reader *self, const schema_value *row, base_error *err)
{
    const schema_key *key = &self->importer->table->intake.roster.key;
    schema_value values[SCHEMA_KEY_COLUMNS_MAX];
    bool any = false;
    for (size_t i = 0; i < key->names.count; i++) {
        values[i] = row[self->binding.key[i]];
        any |= values[i].kind != SCHEMA_NULL;
    }
    self->key.size = 0;
    schema_key_encode(key, values, &self->key);
    return (any ||
            BASE_FAIL(err, BASE_INVALID, "column %s: the key is NULL", key->names.items[0])) &&
           (self->key.size <= SCHEMA_KEY_BYTES_MAX ||
            BASE_FAIL(err, BASE_INVALID, "column %s: the key is above the limit of %d bytes",
                      key->names.items[0], SCHEMA_KEY_BYTES_MAX));
}

/* In the sorter, a row is the numbers of a consumer_imported and then its values. */
static bool sort_row(reader *self, const schema_value *row, base_error *err)
{
    const consumer_imported *next = &self->next;
    self->value.size = 0;
    uint8_t *at = base_buffer_reserve(&self->value, 5 * BASE_VARINT_MAX);
    at = base_varint_write(base_varint_write(at, next->file), next->line);
    at = base_varint_write(base_varint_write(at, next->lane), base_zigzag(next->start));
    self->value.size = (size_t)(base_varint_write(at, base_zigzag(next->end)) - self->value.data);
    schema_row_encode(row, self->binding.width, &self->value);
    return state_sorter_add(&self->load->sorter, base_buffer_bytes(&self->key),
                            base_buffer_bytes(&self->value), err);
}

static consumer_imported read_sorted(base_bytes value, const state_roster *roster)
{
    base_reader in = base_reader_of(value);
    consumer_imported row;
    row.file = (uint32_t)base_read_varint(&in);
    row.line = base_read_varint(&in);
    row.lane = (uint32_t)base_read_varint(&in);
    row.origin = roster->lanes.items[row.lane].origin;
    row.start = (base_date)base_read_zigzag(&in);
    row.end = (base_date)base_read_zigzag(&in);
    row.row = base_read_bytes(&in, base_reader_left(&in));
    return row;
}

static bool take_row(reader *self, const schema_value *row, const char *path, base_error *err)
{
    consumer_importer *importer = self->importer;
    const consumer_binding *binding = &self->binding;
    self->next.line = schema_file_line(self->file);
    if (!read_key(self, row, err) || (importer->options->chain && !read_interval(self, row, err)) ||
        (binding->origin != SIZE_MAX && !read_origin(self, &row[binding->origin], err))) {
        base_error cause = *err;
        return BASE_FAIL(err, BASE_INVALID, "%s line %" PRIu64 ", %.500s", path, self->next.line,
                         cause.message);
    }
    if (++importer->outcome->rows % 4096 == 0) {
        base_progress_show(&importer->progress,
                           importer->bytes_read + schema_file_bytes_read(self->file));
    }
    bool erased = state_is_erased(&importer->table->ledger.erased, base_buffer_bytes(&self->key));
    importer->outcome->erased_rows += erased;
    return erased || sort_row(self, row, err);
}

static bool read_rows(reader *self, const char *path, base_error *err)
{
    consumer_importer *importer = self->importer;
    if (!consumer_bind(importer->table, &importer->shapes, self->file, self->load->day->date,
                       importer->options->chain, &self->binding, &importer->absent, err)) {
        return BASE_FAIL_AT(err, "%s", path);
    }
    if (self->binding.origin == SIZE_MAX) {
        self->next.lane = state_roster_import_lane(&importer->table->intake.roster, STATE_NO_ORIGIN,
                                                   self->binding.layout);
    }
    const schema_value *row;
    bool ok;
    while ((ok = schema_file_next(self->file, &row, err)) && row &&
           (ok = take_row(self, row, path, err))) {
    }
    importer->bytes_read += schema_file_bytes_read(self->file);
    return ok;
}

static void list_known_names(const consumer_importer *importer, base_strings *names)
{
    const consumer_table_options *table = &importer->table->options;
    BASE_EACH (shape, &importer->shapes.shapes) {
        BASE_EACH (column, &shape->layout) {
            BASE_PUSH(names, schema_name_lower(column->name));
        }
    }
    BASE_EACH (name, &table->state.types.columns) {
        BASE_PUSH(names, base_strdup(*name));
    }
}

bool consumer_load_files(consumer_load *load, consumer_importer *importer,
                         const consumer_delivery_day *day, base_error *err)
{
    consumer_table *table = importer->table;
    schema_file_options options = importer->options->file;
    reader self = {load, importer};
    bool ok = true, has_columns = false;
    *load =
        (consumer_load){importer, day, {table->ledger.db, table->site->options->memory_bytes / 4}};
    options.local_instants = table->options.state.local_instants;
    list_known_names(importer, &options.known);
    for (; ok && self.next.file < day->files.count; self.next.file++) {
        const char *path = day->files.items[self.next.file];
        ok = schema_file_open(path, &options, &self.file, err);
        if (ok && schema_file_layout(self.file)->count) {
            has_columns = true;
            ok = read_rows(&self, path, err);
        }
        schema_file_close(self.file);
    }
    base_strings_free(&options.known);
    base_buffer_free(&self.key);
    base_buffer_free(&self.value);
    return ok && (has_columns || BASE_FAIL(err, BASE_INVALID, "%s is empty", day->files.items[0]));
}

static int compare_rows(const void *left, const void *right)
{
    const consumer_imported *a = left, *b = right;
    const int64_t differences[] = {(int64_t)a->origin - b->origin, (int64_t)a->start - b->start,
                                   (int64_t)a->end - b->end, (int64_t)a->file - b->file};
    for (size_t i = 0; i < BASE_COUNT(differences); i++) {
        if (differences[i]) {
            return BASE_ORDER(differences[i], 0);
        }
    }
    return BASE_ORDER(a->line, b->line);
}

bool consumer_load_next(consumer_load *load, base_error *err)
{
    load->rows.count = 0;
    if (!state_sorter_next(&load->sorter, err)) {
        return false;
    }
    BASE_EACH (value, &load->sorter.values) {
        BASE_PUSH(&load->rows, read_sorted(*value, &load->importer->table->intake.roster));
    }
    if (load->rows.count > 1) {
        BASE_SORT(&load->rows, compare_rows);
    }
    return true;
}

void consumer_load_describe(const consumer_load *load, const consumer_imported *row,
                            base_buffer *out)
{
    const consumer_table *table = load->importer->table;
    const state_roster *roster = &table->intake.roster;
    const schema_layout *layout = &roster->layouts.items[roster->lanes.items[row->lane].layout];
    schema_value *values = base_alloc(layout->count, sizeof *values);
    base_buffer key = {0};
    BASE_ASSERT(schema_row_decode(row->row, values, layout->count));
    for (size_t i = 0; i < layout->count; i++) {
        BASE_EACH (name, &roster->key.names) {
            if (strcasecmp(*name, layout->items[i].name) == 0) {
                base_buffer_printf(&key, "%s%s ", key.size ? ", " : "", *name);
                schema_format(&values[i], &key);
            }
        }
    }
    base_buffer_printf(out, "%s line %" PRIu64 " (", load->day->files.items[row->file], row->line);
    consumer_show_text(base_buffer_bytes(&key), QUOTED_CELLS_MAX, out);
    base_buffer_put(out, ')');
    base_buffer_free(&key);
    free(values);
}

void consumer_load_free(consumer_load *load)
{
    state_sorter_free(&load->sorter);
    free(load->rows.items);
    *load = (consumer_load){0};
}

state_stamp consumer_import_stamp(consumer_importer *importer, base_date date, bool cuts)
{
    consumer_intake *intake = &importer->table->intake;
    int64_t as_of_ms = importer->options->as_of_ms;
    return state_import_stamp(as_of_ms ? as_of_ms
                                       : base_calendar_start_ms(&intake->calendar, date + 1),
                              intake->roster.imports, cuts);
}
