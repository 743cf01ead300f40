#include "admin/repair/read_trail.h"

#include "base/json.h"
#include "schema/row.h"
#include "sink/folder.h"
#include "sink/raw_reader.h"
#include "sink/trail.h"
#include "state/chain/trail.h"
#include "state/journal.h"

typedef struct {
    state_ledger *ledger;
    consumer_recalled *recalled;
    state_catalog catalog;
    sink_trail trail;
    sink_half opened;
    size_t *file_columns; /* for each of the catalog's */
    state_merge heads;
    state_run_writer writer;
    bool fills_moves; /* a row moved from an erased key, and may have moved on */

    /* Of the current key. */
    state_changes changes;
    state_head head;
    base_arena rows;

    schema_value *values;
    base_buffer encoded;
} recall;

static bool mismatch(const recall *self, base_error *err)
{
    return BASE_FAIL(err, BASE_FAILED, "%s does not fit the other files", self->trail.path);
}

static const state_mapping *mapping_of(const recall *self, const state_change *change)
{
    return state_catalog_mapping(&self->catalog, change->lane);
}

/* Gives the change a row: its own values where it has any, and else the opened row's. */
static bool complete(recall *self, state_change *change, base_error *err)
{
    const state_mapping *mapping = mapping_of(self, change);
    bool partial = !(change->flags & STATE_TRAIL_OPENED);
    if (partial && !schema_row_decode(change->row, self->values, mapping->layout->count)) {
        return mismatch(self, err);
    }
    for (size_t i = 0; i < mapping->layout->count; i++) {
        uint32_t column = mapping->columns[i];
        size_t place = column == STATE_NO_COLUMN ? SIZE_MAX : self->file_columns[column];
        if (!partial || self->values[i].kind == SCHEMA_MISSING) {
            self->values[i] =
                place == SIZE_MAX ? (schema_value){SCHEMA_NULL} : self->opened.row[place];
        }
    }
    self->encoded.size = 0;
    schema_row_encode(self->values, mapping->layout->count, &self->encoded);
    change->row = base_arena_copy(&self->rows, base_buffer_bytes(&self->encoded));
    change->flags &= ~(STATE_TRAIL_OPENED | STATE_CHANGE_PARTIAL);
    change->flags |= partial * STATE_CHANGE_FILLED;
    self->recalled->has_filled |= partial;
    return true;
}

/* A row that moved here from an erased key can no longer look its values up there. */
static bool has_lost_its_past(recall *self, const state_change *change)
{
    bool lost = change->old_key.size && state_is_erased(&self->ledger->erased, change->old_key);
    self->recalled->has_erased |= lost;
    return lost;
}

static bool take_opened_rows(recall *self, uint64_t count, base_error *err)
{
    for (uint64_t number = 0; number < count; number++) {
        if (!sink_half_next(&self->opened, err) || !(self->opened.row || mismatch(self, err))) {
            return false;
        }
        BASE_EACH (change, &self->changes) {
            bool wanted = change->flags & STATE_TRAIL_OPENED
                              ? state_trail_number(change) == number
                              : self->fills_moves && change->old_key.size;
            if (wanted && !complete(self, change, err)) {
                return false;
            }
        }
    }
    return true;
}

static bool take_earlier_row(recall *self, state_change *change, base_error *err)
{
    uint64_t number = state_trail_number(change);
    if (!state_merge_find(&self->heads, self->trail.key, err)) {
        return false;
    }
    if (!state_head_decode(state_merge_first_hit(&self->heads), &self->head) ||
        number >= self->head.count || !self->head.items[number].live) {
        return mismatch(self, err);
    }
    change->row = self->head.items[number].latest.row;
    change->flags &= ~STATE_TRAIL_AGAIN;
    return true;
}

static bool write_changes(recall *self, base_error *err)
{
    self->encoded.size = 0;
    BASE_EACH (change, &self->changes) {
        if ((change->flags & STATE_TRAIL_AGAIN && !take_earlier_row(self, change, err)) ||
            (change->flags & STATE_TRAIL_OPENED && !mismatch(self, err))) {
            return false;
        }
        change->old_key.size = has_lost_its_past(self, change) ? 0 : change->old_key.size;
        state_change_append(change, &self->encoded);
    }
    return self->encoded.size == 0 ||
           state_run_put(&self->writer, self->trail.key, base_buffer_bytes(&self->encoded), err);
}

static bool recall_key(recall *self, size_t lane_count, base_error *err)
{
    uint64_t opened = state_trail_decode(self->trail.value, &self->changes);
    if (state_is_erased(&self->ledger->erased, self->trail.key)) {
        self->recalled->has_erased = true;
        self->changes.count = 0;
    }
    BASE_EACH (change, &self->changes) {
        if (change->lane >= lane_count) {
            return mismatch(self, err);
        }
    }
    base_arena_clear(&self->rows);
    return take_opened_rows(self, opened, err) && write_changes(self, err);
}

static bool find_erased_moves(recall *self, const char *path, base_error *err)
{
    sink_trail trail;
    bool ok = sink_trail_open(&trail, path, err);
    while (ok && !self->fills_moves && (ok = sink_trail_next(&trail, err)) && trail.value.size) {
        state_trail_decode(trail.value, &self->changes);
        BASE_EACH (change, &self->changes) {
            self->fills_moves |= has_lost_its_past(self, change);
        }
    }
    sink_trail_free(&trail);
    return ok;
}

static bool recall_keys(recall *self, const state_day *day, base_error *err)
{
    const state_catalog *catalog = &self->catalog;
    self->values = base_alloc(catalog->widest_layout, sizeof *self->values);
    self->file_columns = base_alloc(catalog->columns.count, sizeof *self->file_columns);
    for (size_t i = 0; i < catalog->columns.count; i++) {
        self->file_columns[i] =
            sink_half_column(&self->opened, catalog->columns.items[i].column.name);
    }
    bool ok =
        state_ledger_read_heads(self->ledger, 0, self->ledger->heads.count, 0, &self->heads, err);
    while (ok && (ok = sink_trail_next(&self->trail, err)) && self->trail.value.size) {
        ok = recall_key(self, day->timeline->roster->lanes.count, err);
    }
    return ok && state_journal_file(self->ledger, &self->writer, day->date, true, err) &&
           state_files_ingest(&self->writer.files, err);
}

bool consumer_recall(state_ledger *ledger, const state_day *day, const char *folder,
                     const json_t *manifest, consumer_recalled *recalled, base_error *err)
{
    recall self = {ledger, recalled, .writer.files.db = ledger->db};
    char *path = sink_date_path(folder, day->date);
    ledger->last_recalled = BASE_MAX(ledger->last_recalled, day->date);
    bool ok = sink_trail_open(&self.trail, path, err) &&
              sink_half_open(&self.opened, path, manifest, false, err) &&
              state_catalog_init(&self.catalog, day, err);
    *recalled = (consumer_recalled){self.trail.label.shape,
                                    (uint32_t)base_json_integer(manifest, "revision")};
    ok = ok && (!ledger->erased.hashes.count || find_erased_moves(&self, path, err)) &&
         recall_keys(&self, day, err);
    state_catalog_free(&self.catalog);
    sink_trail_free(&self.trail);
    sink_half_free(&self.opened);
    state_merge_free(&self.heads);
    state_run_writer_free(&self.writer);
    base_arena_free(&self.rows);
    base_buffer_free(&self.encoded);
    free(self.file_columns);
    free(self.changes.items);
    free(self.head.items);
    free(self.values);
    free(path);
    return ok;
}
