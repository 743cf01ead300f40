#include "admin/inspect/snapshot.h"

#include "admin/inspect/findings.h"
#include "admin/inspect/snapshot_dir.h"
#include "base/json.h"
#include "sink/scan/as_of_scan.h"
#include "sink/scan/consistent_read.h"
#include "table/runtime.h"

typedef struct {
    const consumer_options *options;
    const char *table;
    base_date date;
    char *folder;
    consumer_destination destination;
    json_t *summary;
} snapshot;

static json_t *summarize(const snapshot *self, const sink_shape *shape, const sink_files *files)
{
    const json_t *manifest = shape->edition.manifest;
    json_t *summary = json_pack("{ss so si sO s[] s[]}", "table", self->table, "date",
                                base_json_of_date(self->date), "rows", 0, "key",
                                json_object_get(manifest, "key"), "columns", "files");
    for (size_t i = 0; i < shape->count; i++) {
        base_json_append(summary, "columns", sink_column_save(shape->columns[i]));
    }
    uint64_t rows = 0;
    BASE_EACH (file, files) {
        rows += file->rows;
        base_json_append(summary, "files", sink_file_save(file, ""));
    }
    json_object_set_new(summary, "rows", json_integer((json_int_t)rows));
    return summary;
}

static bool write_rows(snapshot *self, const sink_shape *shape, base_date first, base_error *err)
{
    sink_walk walk = {.folder = self->folder,
                      .first = first,
                      .rules.shape = shape,
                      .memory_bytes = self->options->memory_bytes,
                      .scratch = self->destination.scratch,
                      .task = self->table};
    sink_parts *parts = sink_parts_new(self->destination.rows, shape->columns, shape->count,
                                       &self->options->encoding);
    sink_files files = {0};
    const sink_version *row;
    bool ok = sink_walk_open(&walk, err);
    while (ok && (ok = sink_walk_next(&walk, &row, err)) && row) {
        ok = sink_parts_add(parts, row->values, err);
    }
    ok = ok && sink_parts_finish(parts, &files, err);
    if (ok) {
        json_decref(self->summary);
        self->summary = summarize(self, shape, &files);
    } else if (walk.failed != BASE_DATE_NEVER) {
        consumer_blame_date(self->table, walk.failed, err);
    }
    free(files.items);
    sink_parts_free(parts);
    sink_walk_free(&walk);
    return ok;
}

static bool attempt(void *context, base_date first, base_date last, base_error *err)
{
    snapshot *self = context;
    if (!sink_check_published(self->date, first, last, err)) {
        return false;
    }
    sink_shape shape;
    bool ok = sink_shape_read(&shape, self->folder, self->date, err) &&
              (shape.count || BASE_FAIL(err, BASE_INVALID, "%s has no rows or columns yet on %s",
                                        self->table, base_date_format(self->date).text)) &&
              consumer_destination_clear(&self->destination, err) &&
              write_rows(self, &shape, first, err);
    sink_shape_free(&shape);
    return ok;
}

bool consumer_snapshot(const consumer_options *options, const char *table, base_date date,
                       const char *path, uint64_t *rows, base_error *err)
{
    snapshot self = {options, table, date, consumer_output_path(options, table)};
    bool ok = consumer_destination_open(&self.destination, path, self.folder, err) &&
              sink_read_steadily(self.folder, date, attempt, &self, err) &&
              consumer_destination_commit(&self.destination, self.summary, err);
    *rows = (uint64_t)base_json_integer(self.summary, "rows");
    consumer_destination_close(&self.destination);
    json_decref(self.summary);
    free(self.folder);
    return ok;
}
