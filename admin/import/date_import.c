#include "admin/import/date_import.h"

#include "state/chain/order.h"
#include "state/journal.h"
#include "state/late.h"

typedef struct {
    state_roster *roster;
    base_date date;
    state_stamp stamp;
    state_run_writer writer;
    base_buffer entry;
} slicer;

static bool is_same(const consumer_imported *a, const consumer_imported *b)
{
    return a->lane == b->lane && base_bytes_equal(a->row, b->row);
}

static const consumer_imported *row_of(const consumer_load *load, uint32_t origin)
{
    for (size_t i = 0; load && i < load->rows.count; i++) {
        if (load->rows.items[i].origin == origin) {
            return &load->rows.items[i];
        }
    }
    return NULL;
}

static void add_change(slicer *self, const consumer_imported *row, bool deletes)
{
    state_lane *lane = &self->roster->lanes.items[row->lane];
    if (self->date < lane->first_date) {
        state_lane_note(lane, self->date, &self->stamp, INT64_MAX);
    }
    state_change_append(&(state_change){row->lane, deletes * STATE_CHANGE_DELETE,
                                        state_stamp_bytes(&self->stamp),
                                        deletes ? (base_bytes){0} : row->row},
                        &self->entry);
}

static bool refuse_twins(const consumer_load *load, const consumer_imported *first,
                         const consumer_imported *second, base_error *err)
{
    base_buffer text = {0};
    consumer_load_describe(load, second, &text);
    base_buffer_printf(&text, " has the key of ");
    consumer_load_describe(load, first, &text);
    base_error_set(err, BASE_INVALID, "%s, with other values", base_buffer_text(&text));
    base_buffer_free(&text);
    return false;
}

/* Each of the two is NULL unless it has the key. */
static bool write_key(slicer *self, const consumer_load *now, const consumer_load *before,
                      base_error *err)
{
    self->entry.size = 0;
    for (size_t i = 0; now && i < now->rows.count; i++) {
        const consumer_imported *row = &now->rows.items[i], *old = row_of(before, row->origin);
        bool repeated = i && row[-1].origin == row->origin;
        if (repeated && !is_same(row - 1, row)) {
            return refuse_twins(now, row - 1, row, err);
        }
        if (!repeated && !(old && is_same(old, row))) {
            add_change(self, row, false);
        }
    }
    for (size_t i = 0; before && i < before->rows.count; i++) {
        if (!row_of(now, before->rows.items[i].origin)) {
            add_change(self, &before->rows.items[i], true);
        }
    }
    return self->entry.size == 0 || state_run_put(&self->writer, (now ? now : before)->sorter.key,
                                                  base_buffer_bytes(&self->entry), err);
}

static bool write_keys(slicer *self, consumer_load *now, consumer_load *before, base_error *err)
{
    bool ok = consumer_load_next(now, err) && (!before || consumer_load_next(before, err));
    for (bool has_old; ok && ((has_old = before && before->rows.count) || now->rows.count);) {
        int order = !has_old ? -1
                    : now->rows.count == 0
                        ? 1
                        : base_bytes_compare(now->sorter.key, before->sorter.key);
        ok = write_key(self, order <= 0 ? now : NULL, order >= 0 ? before : NULL, err) &&
             (order > 0 || consumer_load_next(now, err)) &&
             (order < 0 || consumer_load_next(before, err));
    }
    return ok;
}

/* A file without rows still gives the date its columns. */
static void open_empty_lanes(slicer *self)
{
    BASE_EACH (lane, &self->roster->lanes) {
        if (lane->imported && lane->first_date == BASE_DATE_NEVER) {
            state_lane_note(lane, self->date, &self->stamp, INT64_MAX);
        }
    }
}

bool consumer_import_slice(consumer_importer *importer, consumer_load *load, consumer_load *before,
                           bool full, base_error *err)
{
    state_ledger *ledger = &importer->table->ledger;
    base_date date = load->day->date;
    slicer self = {&importer->table->intake.roster, date,
                   consumer_import_stamp(importer, date, false), .writer.files.db = ledger->db};
    if (full && !before) {
        bool unsure = importer->options->full && !importer->options->knows_time;
        int64_t start_ms = base_calendar_start_ms(&importer->table->intake.calendar, date);
        state_roster_truncate(self.roster,
                              &(state_truncate){state_roster_ownerless(self.roster), date,
                                                consumer_import_stamp(importer, date, true),
                                                unsure ? start_ms * 1000 : 0});
    }
    if (before) {
        state_sorter_rewind(&before->sorter);
    }
    bool ok = write_keys(&self, load, before, err);
    state_run run = self.writer.run;
    open_empty_lanes(&self);
    ok = ok && state_journal_file(ledger, &self.writer, date, true, err) &&
         state_files_ingest(&self.writer.files, err) &&
         state_late_repair(ledger, run, date, importer->options->as_of_ms, full, err);
    state_run_writer_free(&self.writer);
    base_buffer_free(&self.entry);
    return ok;
}
