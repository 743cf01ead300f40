#include "sink/raw_reader.h"

bool sink_half_open(sink_half *half, const char *folder, const json_t *manifest, bool closed,
                    base_error *err)
{
    *half = (sink_half){.folder = sink_half_path(folder, closed), .owns_lists = true};
    return sink_manifest_columns(manifest, &half->columns, err) &&
           (sink_manifest_files(manifest, closed, &half->files) ||
            BASE_FAIL(err, BASE_FAILED, "the manifest of %s lists its files wrongly", folder));
}

static bool open_part(sink_half *half, const bool *wanted, base_error *err)
{
    const sink_file *file = &half->files.items[half->file];
    char *path = base_format("%s/%s", half->folder, file->name);
    bool ok = sink_rows_open(path, half->columns.items, half->columns.count, &half->part, err);
    free(path);
    half->rows_read = 0;
    if (ok && wanted) {
        sink_rows_select(half->part, wanted);
    }
    return ok && sink_rows_expect(half->part, file, err);
}

static void close_part(sink_half *half)
{
    sink_rows_free(half->part);
    half->part = NULL;
}

bool sink_half_refuse(sink_half *half, const char *fault, base_error *err)
{
    return sink_rows_confirm(half->part, err) &&
           BASE_FAIL(err, BASE_FAILED, "%s/%s %s", half->folder, half->files.items[half->file].name,
                     fault);
}

/* Goes on to the next part or, if this was the `last` that matters, to the end. */
static bool leave_part(sink_half *half, bool last, base_error *err)
{
    half->row = NULL;
    if (!half->probe.compare && half->rows_read != half->files.items[half->file].rows) {
        return sink_half_refuse(half, "does not have as many rows as its manifest says", err);
    }
    bool ok = sink_rows_confirm(half->part, err);
    close_part(half);
    half->file = last ? half->files.count : half->file + 1;
    return ok;
}

/* Goes to the part's first sought row, or leaves the part. */
static bool enter_part(sink_half *half, base_error *err)
{
    int order = 0;
    return open_part(half, half->wanted, err) &&
           (!half->probe.compare || sink_rows_find(half->part, &half->probe, &order, err)) &&
           (order == 0 || leave_part(half, order > 0, err));
}

bool sink_half_next(sink_half *half, base_error *err)
{
    bool ok = true;
    for (half->row = NULL; ok && !half->row && half->file < half->files.count;) {
        ok = half->part ? sink_rows_next(half->part, &half->row, err) &&
                              (half->row || leave_part(half, false, err))
                        : enter_part(half, err);
    }
    if (ok && half->row && half->probe.compare &&
        half->probe.compare(half->probe.context, half->row) != 0) {
        return leave_part(half, true, err);
    }
    half->rows_read++;
    return ok;
}

/* A first row is not confirmed. If damage makes it seem lower, the search goes to its part and
 * finds that out; if higher, the search starts too early and comes to that part in the end. */
bool sink_half_seek(sink_half *half, sink_probe probe, base_error *err)
{
    half->probe = probe;
    size_t first = 0;
    bool ok = true;
    for (size_t end = half->files.count; ok && end - first > 1;) {
        const schema_value *row = NULL;
        half->file = first + (end - first) / 2;
        ok = open_part(half, probe.columns, err) && sink_rows_next(half->part, &row, err);
        *(row && probe.compare(probe.context, row) < 0 ? &first : &end) = half->file;
        close_part(half);
    }
    half->file = first;
    return ok;
}

size_t sink_half_column(const sink_half *half, const char *name)
{
    BASE_EACH (column, &half->columns) {
        if (strcmp(column->name, name) == 0) {
            return (size_t)(column - half->columns.items);
        }
    }
    return SIZE_MAX;
}

void sink_half_free(sink_half *half)
{
    sink_rows_free(half->part);
    free(half->folder);
    if (half->owns_lists) {
        free(half->files.items);
        free(half->columns.items);
    }
}
