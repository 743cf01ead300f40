#include "admin/import/import.h"

#include "admin/import/chain_import.h"
#include "admin/import/date_import.h"
#include "admin/repair/rebuild_state.h"
#include "config/routes.h"
#include "state/journal.h"

typedef struct {
    consumer_importer shared;
    consumer_delivery delivery;
    base_date first, last; /* of what is imported */
} importer;

static bool check_dates(const importer *self, base_error *err)
{
    consumer_table *table = self->shared.table;
    base_date today = base_calendar_date(&table->intake.calendar, base_wall_ms());
    const char *name = table->output.table;
    int64_t as_of_ms = self->shared.options->as_of_ms;
    if (as_of_ms && (self->shared.options->chain || self->delivery.snapshots)) {
        return BASE_FAIL(err, BASE_USAGE,
                         "--as-of TIME is for rows that were read at one time, not for a history");
    }
    if (as_of_ms > base_wall_ms()) {
        return BASE_FAIL(
            err, BASE_USAGE,
            "--as-of is in the future. It is in the calendar's zone unless it names another");
    }
    if (!as_of_ms && self->last >= today) {
        return BASE_FAIL(err, BASE_USAGE,
                         "%s has not ended yet; give an earlier --date, or say when the rows were "
                         "read with --as-of TIME",
                         base_date_format(self->last).text);
    }
    if (self->first < table->options.state.first_date) {
        return BASE_FAIL(err, BASE_USAGE, "%s is before the table's first_date",
                         base_date_format(self->first).text);
    }
    if (self->first < today - CONSUMER_BACKFILL_DAYS_MAX &&
        table->options.state.first_date == BASE_DATE_ALWAYS) {
        return BASE_FAIL(err, BASE_INVALID,
                         "it starts on %s, over 20 years back. Say where the chain starts with "
                         "`first_date = DATE` in [table %s]",
                         base_date_format(self->first).text, name);
    }
    return !self->shared.options->chain || self->last < table->ledger.first ||
           BASE_FAIL(err, BASE_USAGE,
                     "it is published from %s on, and a chain can supply only the dates before: "
                     "add --date %s",
                     base_date_format(table->ledger.first).text,
                     base_date_format(table->ledger.first - 1).text);
}

/* Until the first date that the topics give, the chain holds just what the snapshots say. */
static bool is_only_source(const importer *self)
{
    const consumer_table *table = self->shared.table;
    return self->last < table->ledger.first;
}

static bool load_days(importer *self, base_error *err)
{
    state_ledger *ledger = &self->shared.table->ledger;
    bool full = self->shared.options->full || self->delivery.snapshots, ok = true;
    consumer_load loads[2] = {0};
    for (size_t i = 0; ok && i < self->delivery.days.count; i++) {
        consumer_load *load = &loads[i % 2], *before = &loads[(i + 1) % 2];
        ok = consumer_load_files(load, &self->shared, &self->delivery.days.items[i], err) &&
             consumer_import_slice(&self->shared, load, i && is_only_source(self) ? before : NULL,
                                   full, err);
        consumer_load_free(before);
        ok = ok && state_ledger_sweep(ledger, &load->sorter.runs, err);
    }
    consumer_load_free(&loads[0]);
    consumer_load_free(&loads[1]);
    return ok;
}

static bool load_chain(importer *self, base_error *err)
{
    consumer_load load;
    bool ok = consumer_load_files(&load, &self->shared, self->delivery.days.items, err);
    base_progress_end(&self->shared.progress);
    ok = ok && consumer_import_chain(&self->shared, &load, &self->first, &self->last, err);
    consumer_load_free(&load);
    return ok && check_dates(self, err);
}

static void note_absent_columns(const consumer_importer *shared)
{
    char *names = base_strings_join(&shared->absent, ", ");
    if (shared->absent.count) {
        base_buffer_printf(&shared->outcome->notes,
                           "Not in the files, and so NULL or their default in these rows: %s.\n",
                           names);
    }
    free(names);
}

static bool load(importer *self, base_error *err)
{
    consumer_importer *shared = &self->shared;
    consumer_table *table = shared->table;
    const consumer_options *options = table->site->options;
    self->first = self->delivery.days.items[0].date;
    self->last = self->delivery.days.items[self->delivery.days.count - 1].date;
    if ((!shared->options->chain && !check_dates(self, err)) ||
        !consumer_shapes_find(&shared->shapes, table, err)) {
        return false;
    }
    if (!shared->shapes.has_topics && shared->shapes.shapes.count == 0 &&
        consumer_table_section(options, table->output.table) == &options->defaults) {
        return BASE_FAIL(
            err, BASE_USAGE,
            "there is no such table: no topic gives that name, and no [table] section has it");
    }
    table->intake.roster.imports++;
    shared->progress = base_progress_begin("reading the files", "bytes", self->delivery.bytes);
    bool ok = shared->options->chain ? load_chain(self, err) : load_days(self, err);
    base_progress_end(&shared->progress);
    if (ok) {
        note_absent_columns(shared);
    }
    return ok;
}

static bool reach_back(consumer_repair *repair, base_date date, base_error *err)
{
    consumer_table *table = &repair->table;
    const state_ledger *ledger = &table->ledger;
    base_date reach = state_ledger_reach(ledger);
    table->intake.roster.horizon = BASE_MIN(table->intake.roster.horizon, date);
    return ledger->last == BASE_DATE_ALWAYS || date >= reach || reach == ledger->first ||
           consumer_thaw(repair, ledger->last, date, err);
}

static bool keep_current(void *context, base_bytes key, state_changes *changes, base_error *err)
{
    (void)key, (void)err;
    const state_roster *roster = context;
    BASE_KEEP(change, changes,
              !roster->lanes.items[change->lane].imported ||
                  state_import_number(change->stamp) == roster->imports);
    return true;
}

/* A full import replaces the earlier ones of its date, also those that are as of a later time. */
static bool replace_imports(const importer *self, base_error *err)
{
    consumer_table *table = self->shared.table;
    return !self->shared.options->full || self->shared.options->chain || self->delivery.snapshots ||
           table->intake.roster.last_import < self->last ||
           state_journal_edit(&table->ledger, self->last, self->last,
                              (state_editor){keep_current, &table->intake.roster}, err);
}

/* Once a topic has spoken, only the service knows when a date is complete. */
static bool publish(importer *self, consumer_repair *repair, base_error *err)
{
    consumer_table *table = &repair->table;
    state_roster *roster = &table->intake.roster;
    consumer_import_outcome *outcome = self->shared.outcome;
    bool first_load = table->ledger.last == BASE_DATE_ALWAYS;
    const consumer_import_options *options = self->shared.options;
    if (!reach_back(repair, self->first, err) || !replace_imports(self, err)) {
        return false;
    }
    if (first_load) {
        roster->loaded = self->last;
        roster->loaded_partly = !options->full && !options->chain && !self->delivery.snapshots;
    }
    roster->last_import = BASE_MAX(roster->last_import, self->last);
    outcome->date = self->last;
    /* The rest of a day that was read in its middle is in the topics. */
    outcome->deferred = self->last > table->ledger.last &&
                        (options->as_of_ms || (!first_load && self->shared.shapes.has_streamed));
    return consumer_repair_publish(repair, outcome->deferred ? BASE_DATE_ALWAYS : self->last, err);
}

bool consumer_import(consumer_repair *repair, consumer_site *site, const char *table,
                     const consumer_import_options *options, consumer_import_outcome *outcome,
                     base_error *err)
{
    importer self = {{&repair->table, options, outcome}};
    bool ok = consumer_repair_begin(repair, site, table, err) &&
              consumer_delivery_find(options, &self.delivery, err) && load(&self, err) &&
              publish(&self, repair, err) &&
              (options->dry_run ? consumer_repair_tally(repair, err)
                                : consumer_repair_perform(repair, err));
    consumer_shapes_free(&self.shared.shapes);
    base_strings_free(&self.shared.absent);
    consumer_delivery_free(&self.delivery);
    return ok;
}
