#include "sink/sql/table_info.h"

#include "base/json.h"

static bool same_field(const json_t *a, const json_t *b, const char *name)
{
    return json_equal(json_object_get(a, name), json_object_get(b, name));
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
    sink_columns columns = {0};
    bool ok = json_unpack(manifest, "{s:{s:s, s:s}}", "encoding", "format", &format, "compression",
                          &layout->compression) == 0 &&
              sink_manifest_columns(manifest, &columns, &(base_error){0}) &&
              columns.count >= SINK_DATE_COLUMNS;
    layout->text = ok && strcmp(format, sink_format_names[SINK_TEXT]) == 0;
    for (size_t i = 0; ok && i < columns.count; i++) {
        sink_sql_column column = {columns.items[i], sink_manifest_default(manifest, i)};
        merge_column(history, column);
        BASE_PUSH(&layout->columns, column);
    }
    free(columns.items);
    return ok;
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

static bool mark_key(sink_sql_history *history, const json_t *manifest)
{
    const json_t *key = json_object_get(manifest, "key"), *name;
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

static bool read_conventions(sink_sql_history *history, const json_t *manifest)
{
    sink_columns columns = {0};
    history->table = base_json_text(manifest, "table");
    bool ok = history->table && sink_manifest_columns(manifest, &columns, &(base_error){0}) &&
              sink_manifest_chain(manifest, &columns, &history->chain);
    free(columns.items);
    return ok && mark_key(history, manifest);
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
