#include "admin/repair/revision_diff.h"

#include "base/json.h"
#include "base/map.h"
#include "schema/row.h"
#include "sink/check.h"
#include "sink/folder.h"
#include "sink/raw_reader.h"
#include "sink/scan/read_schema.h"

/* One revision's rows, each as its key and a digest of its values. */
typedef struct {
    sink_half half;
    schema_key key;
    size_t key_columns[SCHEMA_KEY_COLUMNS_MAX];
    base_buffer encoded, scratch;
    uint64_t digest;
} side;

static bool open_side(side *self, const char *folder, const json_t *manifest, bool closed,
                      base_error *err)
{
    if (!sink_half_open(&self->half, folder, manifest, closed, err)) {
        return false;
    }
    if (!sink_manifest_key(manifest, &self->key)) {
        return BASE_FAIL(err, BASE_FAILED, "the manifest of %s has a malformed key", folder);
    }
    for (size_t i = 0; i < self->key.names.count; i++) {
        self->key_columns[i] = sink_half_column(&self->half, self->key.names.items[i]);
    }
    return true;
}

/* Columns count by name, and a NULL like no column, since the revisions may have different ones. */
static bool advance(side *self, base_error *err)
{
    if (!sink_half_next(&self->half, err)) {
        return false;
    }
    const schema_value *row = self->half.row;
    self->digest = self->encoded.size = 0;
    for (size_t i = 0; row && i < self->half.columns.count; i++) {
        if (row[i].kind != SCHEMA_NULL) {
            base_buffer_set(&self->scratch, base_bytes_of(self->half.columns.items[i].name));
            schema_row_encode(&row[i], 1, &self->scratch);
            self->digest += base_hash(base_buffer_bytes(&self->scratch), 0);
        }
    }
    if (row) {
        sink_key_encode(&self->key, row, self->key_columns, &self->encoded);
    }
    return true;
}

static bool count_changed(side *old, side *new, uint64_t *changed, base_error *err)
{
    bool ok = advance(old, err) && advance(new, err);
    while (ok && (old->half.row || new->half.row)) {
        int order = old->half.row && new->half.row
                        ? base_bytes_compare(base_buffer_bytes(&old->encoded),
                                             base_buffer_bytes(&new->encoded))
                        : !old->half.row - !new->half.row;
        *changed += order != 0 || old->digest != new->digest;
        ok = (order > 0 || advance(old, err)) && (order < 0 || advance(new, err));
    }
    return ok;
}

static void free_side(side *self)
{
    sink_half_free(&self->half);
    base_strings_free(&self->key.names);
    base_buffer_free(&self->encoded);
    base_buffer_free(&self->scratch);
}

bool consumer_tally(const char *folder, consumer_effect *effect, base_error *err)
{
    char *published = sink_date_path(folder, effect->date);
    char *staged = sink_stage_path(folder, effect->date, effect->revision);
    json_t *old_manifest = NULL, *new_manifest = NULL;
    effect->kind = effect->revision == 1                                       ? CONSUMER_ADDED
                   : sink_check_date(folder, effect->date, &old_manifest, err) ? CONSUMER_REVISED
                                                                               : CONSUMER_MENDED;
    bool ok = (effect->kind != CONSUMER_MENDED || err->kind == BASE_FAILED) &&
              sink_manifest_read(staged, &new_manifest, err);
    effect->closed = (uint64_t)base_json_integer(new_manifest, "closed");
    effect->opened = (uint64_t)base_json_integer(new_manifest, "opened");
    for (int closed = 0; ok && effect->kind == CONSUMER_REVISED && closed < 2; closed++) {
        side old = {0}, new = {0};
        ok = open_side(&old, published, old_manifest, closed, err) &&
             open_side(&new, staged, new_manifest, closed, err) &&
             count_changed(&old, &new, &effect->changed, err);
        free_side(&old);
        free_side(&new);
    }
    json_decref(old_manifest);
    json_decref(new_manifest);
    free(published);
    free(staged);
    return ok;
}
