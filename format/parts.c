#include "format/parts.h"

#include <stdio.h>

#include "base/file.h"
#include "format/driver.h"

struct sink_parts {
    char *folder;
    const char *extension;
    const sink_writer *driver;
    sink_target target;
    void *writer; /* NULL between parts, so that no part but the first is empty */
    sink_file file;
    sink_files done;
};

sink_parts *sink_parts_new(const char *folder, const schema_column *columns, size_t column_count,
                           const sink_encoding *encoding)
{
    sink_parts *parts = base_alloc(1, sizeof *parts);
    parts->folder = base_strdup(folder);
    parts->extension = sink_extension(encoding->format, encoding->codec);
    parts->driver = encoding->format == SINK_PARQUET ? &sink_parquet_writer : &sink_text_writer;
    parts->target = (sink_target){.columns = columns,
                                  .column_count = column_count,
                                  .coder.codec = encoding->codec,
                                  .part_bytes = encoding->part_bytes};
    return parts;
}

static bool start_part(sink_parts *parts, base_error *err)
{
    parts->file = (sink_file){0};
    snprintf(parts->file.name, sizeof parts->file.name, "part-%05zu%s", parts->done.count,
             parts->extension);
    char *path = base_format("%s/%s", parts->folder, parts->file.name);
    bool ok = sink_output_open(&parts->target.output, path, err);
    free(path);
    parts->target.full = false;
    parts->writer = parts->driver->start(&parts->target);
    return ok;
}

static void release_part(sink_parts *parts)
{
    if (parts->writer) {
        parts->driver->release(parts->writer);
        parts->writer = NULL;
    }
    sink_output_close(&parts->target.output);
}

static bool finish_part(sink_parts *parts, base_error *err)
{
    if (!parts->driver->finish(parts->writer, err) ||
        !sink_output_finish(&parts->target.output, &parts->file.checksum, err)) {
        return false;
    }
    parts->file.bytes = parts->target.output.bytes;
    BASE_PUSH(&parts->done, parts->file);
    release_part(parts);
    return true;
}

bool sink_parts_add(sink_parts *parts, const schema_value *row, base_error *err)
{
    if ((!parts->writer && !start_part(parts, err)) ||
        !parts->driver->add(parts->writer, row, err)) {
        return false;
    }
    parts->file.rows++;
    return !parts->target.full || finish_part(parts, err);
}

bool sink_parts_hurry(sink_parts *parts, base_error *err)
{
    return !parts->writer || !parts->driver->hurry || parts->driver->hurry(parts->writer, err);
}

bool sink_parts_finish(sink_parts *parts, sink_files *files, base_error *err)
{
    if ((!parts->writer && parts->done.count == 0 && !start_part(parts, err)) ||
        (parts->writer && !finish_part(parts, err)) || !base_sync(parts->folder, err)) {
        return false;
    }
    BASE_EACH (file, &parts->done) {
        BASE_PUSH(files, *file);
    }
    return true;
}

void sink_parts_free(sink_parts *parts)
{
    if (!parts) {
        return;
    }
    release_part(parts);
    format_coder_free(&parts->target.coder);
    free(parts->done.items);
    free(parts->folder);
    free(parts);
}
