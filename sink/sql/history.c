#include "sink/sql/history.h"

static bool same_field(const json_t *a, const json_t *b, const char *name)
{
    return json_equal(json_object_get(a, name), json_object_get(b, name));
}

static bool read_column(json_t *entry, sink_sql_column *column)
{
    const char *type, *preset = NULL;
    size_t preset_size = 0;
    if (json_unpack(entry, "{s:s, s:s, s?s%}", "name", &column->column.name, "type", &type,
                    "default", &preset, &preset_size) != 0) {
        return false;
    }
    column->preset = (base_bytes){(const uint8_t *)preset, preset_size};
    return schema_type_parse(type, &column->column.type);
}

static void merge_column(sink_sql_history *history, sink_sql_column column)
{
    size_t index;
    base_bytes name = base_bytes_of(column.column.name);
    if (!base_map_get(&history->column_indexes, name, &index)) {
        base_map_put(&history->column_indexes, name, history->columns.count);
        BASE_PUSH(&history->columns, column);
        return;
    }
    sink_sql_column *known = &history->columns.items[index];
    known->preset = column.preset;
    /* Where a type was set by hand and the old one does not widen to it, the newer one counts. */
    if (!schema_type_widen(known->column.type, column.column.type, &known->column.type)) {
        known->column.type = column.column.type;
    }
}

static bool read_layout(sink_sql_history *history, json_t *manifest, base_date date)
{
    sink_sql_layout *layout =
        BASE_PUSH(&history->layouts, (sink_sql_layout){date, date, .source = manifest});
    const char *format;
    json_t *columns, *entry;
    if (json_unpack(manifest, "{s:{s:s, s:s}, s:o}", "encoding", "format", &format, "compression",
                    &layout->compression, "columns", &columns) != 0) {
        return false;
    }
    layout->text = strcmp(format, "text") == 0;
    size_t i;
    json_array_foreach (columns, i, entry) {
        sink_sql_column column = {0};
        if (!read_column(entry, &column)) {
            return false;
        }
        merge_column(history, column);
        BASE_PUSH(&layout->columns, column);
    }
    return layout->columns.count >= SINK_DATE_COLUMNS;
}

static bool read_date(sink_sql_history *history, json_t *manifest)
{
    sink_sql_date date;
    const char *text;
    json_int_t revision;
    if (json_unpack(manifest, "{s:s, s:I, s:I, s:I}", "date", &text, "revision", &revision,
                    "closed", &date.closed, "opened", &date.opened) != 0 ||
        !base_date_parse(text, &date.date)) {
        return false;
    }
    date.restated = revision > 1;
    BASE_PUSH(&history->dates, date);
    if (history->layouts.count) {
        sink_sql_layout *last = &history->layouts.items[history->layouts.count - 1];
        if (same_field(last->source, manifest, "columns") &&
            same_field(last->source, manifest, "encoding")) {
            last->last = date.date;
            return true;
        }
    }
    return read_layout(history, manifest, date.date);
}

static bool read_conventions(sink_sql_history *history, json_t *manifest)
{
    const char *interval;
    json_t *key, *name;
    if (json_unpack(manifest, "{s:s, s:o, s:{s:s, s:s}}", "table", &history->table, "key", &key,
                    "chain", "interval", &interval, "open_end", &history->open_end) != 0) {
        return false;
    }
    history->inclusive = strcmp(interval, "closed") == 0;
    size_t i, index;
    json_array_foreach (key, i, name) {
        if (!json_is_string(name) ||
            !base_map_get(&history->column_indexes, base_bytes_of(json_string_value(name)),
                          &index) ||
            index < SINK_DATE_COLUMNS) {
            return false;
        }
        history->columns.items[index].key = true;
    }
    return json_array_size(key) > 0;
}

bool sink_sql_history_read(const json_t *manifests, sink_sql_history *history, base_error *err)
{
    *history = (sink_sql_history){0};
    size_t i, count = json_array_size(manifests);
    json_t *manifest;
    json_array_foreach (manifests, i, manifest) {
        if (!read_date(history, manifest) ||
            (i + 1 == count && !read_conventions(history, manifest))) {
            const char *date = json_string_value(json_object_get(manifest, "date"));
            return BASE_FAIL(err, BASE_FAILED, "the manifest of %s is damaged",
                             date ? date : "a date");
        }
    }
    return count || BASE_FAIL(err, BASE_NOT_YET, "no date is published yet");
}

void sink_sql_history_free(sink_sql_history *history)
{
    BASE_EACH (layout, &history->layouts) {
        free(layout->columns.items);
    }
    free(history->layouts.items);
    free(history->dates.items);
    free(history->columns.items);
    base_map_free(&history->column_indexes);
}
