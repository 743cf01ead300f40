#include "admin/repair/rebuild_state.h"

#include "admin/repair/read_trail.h"
#include "sink/check.h"
#include "sink/folder.h"
#include "state/journal.h"
#include "table/facts.h"

typedef BASE_ARRAY(state_journal_run) journal_runs;

static void set_aside(consumer_table *table, base_date through, journal_runs *aside)
{
    state_timeline timeline;
    state_timeline_init(&timeline, &table->intake.roster, &table->options.state);
    BASE_EACH (run, &table->ledger.journal) {
        if (run->date < BASE_DATE_ALWAYS || run->fresh ||
            state_timeline_last_fed(&timeline, run->date) > through) {
            BASE_PUSH(aside, *run);
        }
    }
    table->ledger.journal.count = 0;
    state_timeline_free(&timeline);
}

/* A replay from the topics takes every date up to the last import from the files. */
static void name_remedy(const consumer_table *table, base_date date, base_error *err)
{
    bool imported = date <= table->intake.roster.last_import;
    base_error_prefix(
        err, "the files of %s are needed, and `zipchain replay --table %s --date %s%s",
        base_date_format(date).text, table->output.table, base_date_format(date).text,
        imported ? " --from-state` mends them if it reaches that far. The topics lack what "
                   "was imported, so otherwise copy them back from a backup"
                 : "` mends them");
}

static bool check_files(const consumer_table *table, base_date date, json_t **manifest,
                        base_error *err)
{
    bool ok = sink_check_date(table->output.folder, date, manifest, err);
    if (!ok && err->kind == BASE_FAILED) {
        name_remedy(table, date, err);
    }
    return ok;
}

static bool recall_date(consumer_table *table, const state_timeline *timeline, base_date date,
                        consumer_recalled *recalled, base_error *err)
{
    state_ledger *ledger = &table->ledger;
    json_t *manifest = NULL;
    state_day day;
    state_day_init(&day, timeline, &ledger->decisions, ledger->tagged_since, date);
    bool ok = check_files(table, date, &manifest, err) &&
              consumer_recall(ledger, &day, table->output.folder, manifest, recalled, err);
    state_day_free(&day);
    json_decref(manifest);
    return ok;
}

static bool thaw_date(consumer_repair *repair, const state_timeline *timeline, base_date date,
                      base_error *err)
{
    consumer_table *table = &repair->table;
    consumer_recalled recalled;
    if (!recall_date(table, timeline, date, &recalled, err)) {
        return false;
    }
    state_roster *roster = &table->intake.roster;
    roster->last_import =
        BASE_MAX(roster->last_import, recalled.has_filled ? date : BASE_DATE_ALWAYS);
    bool rewrites = recalled.has_erased && repair->only == BASE_DATE_NEVER;
    if (!consumer_publisher_close_date(table->publisher, timeline,
                                       rewrites ? date : BASE_DATE_ALWAYS, err)) {
        return false;
    }
    if (!rewrites) {
        /* With the shape that it was published in, whatever has changed since is still restated. */
        state_date *thawed = state_ledger_date(&table->ledger, date);
        thawed->shape = recalled.shape;
        thawed->revision = recalled.revision;
    }
    state_journal_expire(&table->ledger, timeline);
    return true;
}

/* The files follow the published roster, of which the ledger's is a continuation. */
static bool thaw_dates(consumer_repair *repair, base_date first, base_date through, base_error *err)
{
    consumer_table *table = &repair->table;
    state_ledger published;
    state_timeline timeline = {0};
    base_progress progress = base_progress_begin("reading the published files", "dates",
                                                 (uint64_t)(through - first) + 1);
    state_ledger_init(&published);
    bool ok = consumer_facts_adopt(table->output.folder, &published, err);
    if (ok) {
        state_timeline_init(&timeline, &published.roster, &table->options.state);
    }
    table->ledger.last = first - 1;
    for (base_date date = first; ok && date <= through; date++) {
        ok = thaw_date(repair, &timeline, date, err);
        base_progress_show(&progress, (uint64_t)(date - first) + 1);
    }
    base_progress_end(&progress);
    state_timeline_free(&timeline);
    state_ledger_close(&published);
    return ok;
}

bool consumer_thaw(consumer_repair *repair, base_date through, base_date horizon, base_error *err)
{
    consumer_table *table = &repair->table;
    state_ledger *ledger = &table->ledger;
    base_date first = ledger->first;
    journal_runs aside = {0};
    BASE_ASSERT(ledger->rehearsing);
    state_ledger_rehearse(ledger);
    set_aside(table, through, &aside);
    state_ledger_rewind(ledger);
    ledger->roster.horizon = table->intake.roster.horizon = horizon;
    bool ok = through < first || thaw_dates(repair, first, through, err);
    BASE_EACH (run, &aside) {
        BASE_PUSH(&ledger->journal, *run);
    }
    free(aside.items);
    return ok;
}
