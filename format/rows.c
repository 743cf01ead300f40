#include "format/rows.h"

#include <inttypes.h>

#include "format/driver.h"

struct sink_rows {
    char *path;
    const sink_reader *driver;
    sink_source source;
    void *reader;
    bool *all_columns;
    sink_file expected;
    bool began, hashing;
};

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool is_parquet(const char *path)
{
    return ends_with(path, sink_extension(SINK_PARQUET, FORMAT_UNCOMPRESSED));
}

static bool choose_driver(sink_rows *rows, base_error *err)
{
    if (is_parquet(rows->path)) {
        rows->driver = &sink_parquet_reader;
        return true;
    }
    for (format_codec codec = FORMAT_UNCOMPRESSED; codec <= FORMAT_ZSTD; codec++) {
        if (ends_with(rows->path, sink_extension(SINK_TEXT, codec))) {
            rows->driver = &sink_text_reader;
            rows->source.coder.codec = codec;
            return true;
        }
    }
    return BASE_FAIL(err, BASE_FAILED, "its extension is not one that zipchain writes");
}

bool sink_rows_open(const char *path, const schema_column *columns, size_t column_count,
                    sink_rows **out, base_error *err)
{
    sink_rows *rows = base_alloc(1, sizeof *rows);
    rows->path = base_strdup(path);
    rows->all_columns = base_alloc(column_count, sizeof *rows->all_columns);
    memset(rows->all_columns, true, column_count);
    rows->source = (sink_source){columns, column_count, rows->all_columns};
    if (!sink_input_open(&rows->source.input, path, err) || !choose_driver(rows, err) ||
        !rows->driver->start(&rows->source, &rows->reader, err)) {
        sink_rows_free(rows);
        *out = NULL;
        return BASE_FAIL_AT(err, "cannot read %s", path);
    }
    *out = rows;
    return true;
}

void sink_rows_select(sink_rows *rows, const bool *wanted)
{
    rows->source.wanted = wanted;
}

static bool name_path(const sink_rows *rows, base_error *err)
{
    return BASE_FAIL_AT(err, "cannot read %s", rows->path);
}

bool sink_rows_expect(sink_rows *rows, const sink_file *file, base_error *err)
{
    rows->expected = *file;
    rows->hashing = true;
    return rows->source.input.bytes == file->bytes ||
           BASE_FAIL(err, BASE_FAILED, "%s has %" PRIu64 " bytes, but its manifest says %" PRIu64,
                     rows->path, rows->source.input.bytes, file->bytes);
}

static void begin(sink_rows *rows)
{
    if (!rows->began && rows->hashing) {
        sink_input_follow(&rows->source.input);
    }
    rows->began = true;
}

bool sink_rows_find(sink_rows *rows, const sink_probe *probe, int *order, base_error *err)
{
    BASE_ASSERT(!rows->began);
    rows->hashing &= !rows->driver->bisects;
    begin(rows);
    return rows->driver->find(rows->reader, probe, order, err) || name_path(rows, err);
}

bool sink_rows_next(sink_rows *rows, const schema_value **row, base_error *err)
{
    begin(rows);
    *row = NULL;
    return rows->driver->next(rows->reader, row, err) || name_path(rows, err);
}

bool sink_rows_confirm(sink_rows *rows, base_error *err)
{
    uint64_t checksum = rows->expected.checksum;
    begin(rows);
    if (rows->hashing && !sink_input_checksum(&rows->source.input, &checksum, err)) {
        return name_path(rows, err);
    }
    return checksum == rows->expected.checksum ||
           BASE_FAIL(err, BASE_FAILED, "%s does not have the checksum in its manifest", rows->path);
}

void sink_rows_free(sink_rows *rows)
{
    if (!rows) {
        return;
    }
    if (rows->reader) {
        rows->driver->release(rows->reader);
    }
    sink_input_close(&rows->source.input);
    format_coder_free(&rows->source.coder);
    free(rows->all_columns);
    free(rows->path);
    free(rows);
}

size_t sink_rows_memory(const sink_file *file, const schema_column *columns, const bool *wanted,
                        size_t column_count)
{
    const sink_reader *driver = is_parquet(file->name) ? &sink_parquet_reader : &sink_text_reader;
    return driver->memory(file, &(sink_source){columns, column_count, wanted});
}
