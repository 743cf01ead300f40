#include "table/table.h"

#include <stdio.h>

#include "base/file.h"
#include "config/routes.h"
#include "sink/folder.h"
#include "table/facts.h"
#include "table/rejects.h"
#include "table/settings_guard.h"
#include "table/substream_lookup.h"

/* A snapshot that is too old to be restated cannot be replaced either. */
static void seal_snapshots(state_roster *roster, const state_timeline *timeline)
{
    BASE_EACH (snapshot, &timeline->snapshots) {
        roster->lanes.items[snapshot->last_lane].reads.has_last |= snapshot->date < roster->horizon;
    }
}

/* The intake alone moves the horizon, and the ledger forgets nothing until it is told. So a change
 * that the intake has let in always finds its date still there. */
static void follow_ledger(consumer_table *table)
{
    consumer_intake *intake = &table->intake;
    state_roster *roster = &intake->roster;
    intake->published = table->ledger.last;
    if (roster->ddl_since == BASE_DATE_NEVER) {
        roster->ddl_since = intake->published + (intake->published != BASE_DATE_ALWAYS);
    }
    if (intake->published != BASE_DATE_ALWAYS) {
        roster->horizon =
            BASE_MAX(roster->horizon, intake->published - intake->options->restate_days);
    }
    state_timeline timeline;
    state_timeline_init(&timeline, roster, &table->options.state);
    intake->starts.count = 0;
    for (size_t i = 0; i < roster->origins.count; i++) {
        BASE_PUSH(&intake->starts, timeline.starts[i]);
    }
    seal_snapshots(roster, &timeline);
    state_timeline_free(&timeline);
    BASE_EACH (partition, &intake->partitions) {
        consumer_partition_forget(*partition, roster->horizon);
    }
}

/* Any other failure stands. */
static bool raise_barrier(consumer_table *table, const base_error *err)
{
    table->barrier = state_hold_of(err, BASE_DATE_ALWAYS);
    return err->kind == BASE_HELD;
}

static bool open_ledger(consumer_table *table, consumer_site *site, const char *name,
                        const char *entry, base_error *err)
{
    const consumer_options *options = site->options;
    *table = (consumer_table){site};
    consumer_table_options_init(&table->options, options, name);
    table->output = (sink_options){name, consumer_output_path(options, name), options->encoding,
                                   table->options.chain};
    table->publisher = consumer_publisher_new(&(consumer_publisher_options){
        .options = options,
        .ledger = &table->ledger,
        .chain_options = &table->options.state,
        .output = &table->output,
        .cancelled = &table->cancelled,
        .keeps_pending = options->hook.count > 0,
        .checkpoints = options->cluster != NULL,
        .bears_outages = site->bears_outages,
    });
    char *folder = consumer_table_path(options, name, entry);
    bool ok = state_ledger_open(&table->ledger, site->engine, folder, err);
    free(folder);
    return ok;
}

static bool open_intake(consumer_table *table, base_error *err)
{
    consumer_site *site = table->site;
    consumer_intake_init(&table->intake, site->options, &table->options, &site->clock,
                         site->registry);
    if (!consumer_intake_resume(&table->intake, &table->ledger, err)) {
        return false;
    }
    table->intake.watching = table->barrier.code != STATE_HOLD_NONE;
    follow_ledger(table);
    return true;
}

static bool keep_result(consumer_table *table, consumer_job_result result, base_error *err)
{
    table->last_job = result;
    if (!result.ok) {
        *err = result.err;
    }
    return result.ok;
}

/* A checkpoint would take them into the output, so in a cluster they go whatever Kafka has. */
static bool drop_excluded_contents(consumer_table *table, base_error *err)
{
    if (!table->site->options->cluster || table->barrier.code ||
        !consumer_rejects_have_excluded(&table->intake, &table->ledger)) {
        return true;
    }
    state_ledger_drop(&table->ledger, STATE_REJECT_CONTENTS);
    return state_ledger_commit(&table->ledger, err);
}

bool consumer_table_open(consumer_table *table, consumer_site *site, const char *name,
                         base_error *err)
{
    return open_ledger(table, site, name, "db", err) &&
           ((keep_result(table, consumer_publisher_check(table->publisher), err) &&
             consumer_history_accept(&table->ledger, &table->options, err)) ||
            raise_barrier(table, err)) &&
           open_intake(table, err) && drop_excluded_contents(table, err);
}

/* Changes that came too late, and were not settled, must hold the table when they are read again.
 */
static bool adopt_facts(consumer_table *table, base_error *err)
{
    state_ledger *ledger = &table->ledger;
    sink_dates dates = {0};
    json_t *facts = NULL;
    bool ok =
        sink_list_dates(table->output.folder, &dates, err) &&
        consumer_facts_read(table->output.folder, &facts, err) &&
        ((!facts && dates.count == 0) || consumer_facts_adopt(table->output.folder, ledger, err));
    BASE_KEEP(waiver, &ledger->roster.waivers,
              waiver->horizon == BASE_DATE_ALWAYS || waiver->too_late <= ledger->skipped_late);
    ledger->roster.too_late = ledger->skipped_late;
    ledger->first = dates.count ? BASE_MIN(ledger->first, dates.items[0]) : BASE_DATE_NEVER;
    ledger->last = dates.count ? dates.items[dates.count - 1] : BASE_DATE_ALWAYS;
    json_decref(facts);
    free(dates.items);
    return ok;
}

bool consumer_table_open_anew(consumer_table *table, consumer_site *site, const char *name,
                              const char *entry, base_error *err)
{
    char *folder = consumer_table_path(site->options, name, entry);
    *table = (consumer_table){0};
    bool ok = base_remove_tree(folder, err) && open_ledger(table, site, name, entry, err) &&
              adopt_facts(table, err) &&
              consumer_history_accept(&table->ledger, &table->options, err) &&
              open_intake(table, err);
    free(folder);
    return ok;
}

void consumer_table_close(consumer_table *table)
{
    BASE_ASSERT(!table->busy);
    consumer_intake_free(&table->intake);
    consumer_publisher_free(table->publisher);
    state_ledger_close(&table->ledger);
    free(table->output.folder);
    *table = (consumer_table){0};
}

consumer_job_request consumer_table_begin_job(consumer_table *table, bool publishes,
                                              base_date until)
{
    BASE_ASSERT(!table->busy && !table->intake.watching);
    consumer_job_request request = {
        .publishes = publishes,
        .until = until,
        .only = BASE_DATE_NEVER,
        .batch = table->intake.batch,
        .offsets = consumer_intake_hand_over(&table->intake, &table->ledger),
    };
    table->intake.batch = (state_batch){0};
    table->busy = true;
    return request;
}

bool consumer_table_end_job(consumer_table *table, consumer_job_result result, base_error *err)
{
    table->busy = false;
    if (!keep_result(table, result, err)) {
        return false;
    }
    follow_ledger(table);
    return true;
}

bool consumer_table_save(consumer_table *table, base_error *err)
{
    if (table->intake.watching) {
        return true;
    }
    consumer_job_request request = consumer_table_begin_job(table, false, BASE_DATE_ALWAYS);
    return consumer_table_end_job(table, consumer_publisher_run(table->publisher, &request), err);
}

void consumer_table_timeline(consumer_table *table, state_timeline *timeline, bool *moved)
{
    consumer_intake *intake = &table->intake;
    BASE_EACH (lane, &intake->roster.lanes) {
        state_reads *reads = &lane->reads;
        if (!lane->snapshot || reads->has_last) {
            continue;
        }
        int64_t found = consumer_source_streamed_after(consumer_origin_source(intake, lane->origin),
                                                       reads->last_record_ms);
        bool stands =
            reads->followed_ms > reads->last_record_ms && (!found || reads->followed_ms <= found);
        if (!stands && reads->followed_ms != found) {
            reads->followed_ms = found;
            intake->changed = true;
            *moved |= lane->first_date <= intake->published;
        }
    }
    state_timeline_init(timeline, &intake->roster, &table->options.state);
}

base_date consumer_table_suspect_from(const consumer_table *table)
{
    base_date first = consumer_exclusions_first_date(&table->intake.exclusions);
    return BASE_MAX(first, table->intake.published + 1);
}

void consumer_table_hold(const consumer_table *table, const state_timeline *timeline,
                         state_hold *hold)
{
    const consumer_intake *intake = &table->intake;
    const state_gap *gap = state_open_gap(timeline);
    const char *name = table->output.table;
    *hold = table->ledger.hold;
    if (table->barrier.code || table->last_job.missing.code) {
        *hold = table->barrier.code ? table->barrier : table->last_job.missing;
        return;
    }
    if (gap && (!hold->code || gap->from <= hold->date)) {
        *hold = (state_hold){STATE_HOLD_GAP, gap->from};
        snprintf(
            hold->message, sizeof hold->message,
            "%s. Have the connector take a new snapshot of the table (not an incremental one); or "
            "load the whole table as of %s or later with `zipchain import --table %s --date DATE "
            "--full FILE`; "
            "or go on without those changes with `zipchain resolve --table %s skip`",
            gap->description, base_date_format(gap->until).text, name, name);
    }
    if (intake->rejects.count && (!hold->code || intake->rejects.from <= hold->date)) {
        *hold = (state_hold){STATE_HOLD_UNREADABLE, intake->rejects.from};
        snprintf(
            hold->message, sizeof hold->message,
            "%.700s. `zipchain rejects` lists all such records. Mend the cause and run `zipchain "
            "resolve --table %s retry`, or drop them with `zipchain resolve --table %s skip`",
            intake->rejects.first, name, name);
    }
    base_date suspect_from = consumer_table_suspect_from(table);
    if (suspect_from != BASE_DATE_NEVER && (!hold->code || suspect_from <= hold->date)) {
        *hold = (state_hold){STATE_HOLD_RENAME, suspect_from};
        consumer_exclusions_explain(&intake->exclusions, name, hold->message, sizeof hold->message);
    }
}

void consumer_table_find_hold(consumer_table *table, state_hold *hold)
{
    state_timeline timeline;
    consumer_table_timeline(table, &timeline, &(bool){false});
    consumer_table_hold(table, &timeline, hold);
    state_timeline_free(&timeline);
}
