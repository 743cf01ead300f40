#include "sink/scan/premerge.h"

#include "base/file.h"

static const sink_encoding encoding = {SINK_PARQUET, FORMAT_SNAPPY, 1024 * BASE_MIB};

bool sink_condenser_open(sink_condenser *condenser, const sink_shape *shape, const char *path,
                         base_error *err)
{
    *condenser = (sink_condenser){{BASE_DATE_NEVER, base_strdup(path)}};
    sink_columns *columns = &condenser->edition.columns;
    BASE_PUSH(columns, {"start", {.id = SCHEMA_TYPE_DATE}});
    BASE_PUSH(columns, {"date", {.id = SCHEMA_TYPE_DATE}});
    BASE_PUSH(columns, {"key", {.id = SCHEMA_TYPE_BINARY}});
    for (size_t i = 0; i < shape->count; i++) {
        BASE_PUSH(columns, shape->columns[i]);
    }
    condenser->row = base_alloc(columns->count, sizeof *condenser->row);
    bool ok = true;
    for (size_t closed = 0; ok && closed < 2; closed++) {
        char *folder = sink_half_path(path, closed);
        ok = base_make_folder(folder, 0700, err);
        condenser->parts[closed] =
            sink_parts_new(folder, columns->items, columns->count, &encoding);
        free(folder);
    }
    return ok;
}

static bool add_version(sink_condenser *condenser, bool closed, const sink_version *version,
                        base_error *err)
{
    schema_value *row = condenser->row;
    row[SINK_START_COLUMN] = schema_integer(SCHEMA_DATE, version->start);
    row[SINK_END_COLUMN] = schema_integer(SCHEMA_DATE, version->date);
    row[SINK_KEY_COLUMN] = schema_bytes(SCHEMA_BYTES, version->key);
    memcpy(row + SINK_CONDENSED_COLUMNS, version->values,
           (condenser->edition.columns.count - SINK_CONDENSED_COLUMNS) * sizeof *row);
    return sink_parts_add(condenser->parts[closed], row, err);
}

bool sink_condenser_add(sink_condenser *condenser, const sink_merge *merge, base_error *err)
{
    return (!merge->closed || add_version(condenser, true, merge->closed, err)) &&
           (!merge->open || add_version(condenser, false, merge->open, err));
}

bool sink_condenser_finish(sink_condenser *condenser, base_error *err)
{
    return sink_parts_finish(condenser->parts[0], &condenser->edition.files[0], err) &&
           sink_parts_finish(condenser->parts[1], &condenser->edition.files[1], err);
}

void sink_condenser_free(sink_condenser *condenser)
{
    sink_parts_free(condenser->parts[0]);
    sink_parts_free(condenser->parts[1]);
    sink_edition_free(&condenser->edition);
    free(condenser->row);
}
