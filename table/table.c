#include "table/table.h"

#include <stdio.h>

#include "base/file.h"
#include "config/routes.h"
#include "sink/folder.h"
#include "table/facts.h"
#include "table/rejects.h"
#include "table/settings_guard.h"
#include "table/substream_lookup.h"

/* Marks the snapshots before the horizon as ended: their dates cannot be restated, so no later
 * snapshot can replace them. */
static void finish_snapshots(state_source_catalog *catalog, const state_timeline *timeline)
{
    BASE_EACH (snapshot, &timeline->snapshots) {
        catalog->substreams.items[snapshot->last_substream].reads.has_last |=
            snapshot->date < catalog->horizon;
    }
}

/* Updates the ingest stage after opening or a job. It sets the horizon, the oldest date that can be
 * restated, and the journal expires only once a job has received that. So the date of a change that
 * was accepted is always still in the journal. */
static void follow_state(table_handle *table)
{
    table_ingest *ingest = &table->ingest;
    state_source_catalog *catalog = &ingest->catalog;
    ingest->published = table->state.last;
    if (catalog->ddl_since == BASE_DATE_NEVER) {
        catalog->ddl_since = ingest->published + (ingest->published != BASE_DATE_ALWAYS);
    }
    if (ingest->published != BASE_DATE_ALWAYS) {
        catalog->horizon =
            BASE_MAX(catalog->horizon, ingest->published - ingest->options->restate_days);
    }
    state_timeline timeline;
    state_timeline_init(&timeline, catalog, &table->options.state);
    ingest->starts.count = 0;
    for (size_t i = 0; i < catalog->origins.count; i++) {
        BASE_PUSH(&ingest->starts, timeline.starts[i]);
    }
    finish_snapshots(catalog, &timeline);
    state_timeline_free(&timeline);
    BASE_EACH (partition, &ingest->partitions) {
        table_partition_forget(*partition, catalog->horizon);
    }
}

/* Turns a hold in `err` into the startup hold. False for any other error. */
static bool raise_startup_hold(table_handle *table, const base_error *err)
{
    table->startup_hold = state_hold_of(err, BASE_DATE_ALWAYS);
    return err->kind == BASE_HELD;
}

static bool open_state(table_handle *table, table_runtime *runtime, const char *name,
                       const char *entry, base_error *err)
{
    const config_options *options = runtime->options;
    *table = (table_handle){runtime};
    config_table_options_init(&table->options, options, name);
    table->output = (sink_options){name, table_output_path(options, name), options->encoding,
                                   table->options.chain};
    table->publisher = table_publisher_new(&(table_publisher_options){
        .options = options,
        .state = &table->state,
        .chain_options = &table->options.state,
        .output = &table->output,
        .cancelled = &table->cancelled,
        .keeps_pending = options->hook.count > 0,
        .checkpoints = options->cluster != NULL,
        .tolerates_outages = runtime->tolerates_outages,
    });
    char *folder = table_path(options, name, entry);
    bool ok = state_table_open(&table->state, runtime->engine, folder, err);
    free(folder);
    return ok;
}

static bool open_ingest(table_handle *table, base_error *err)
{
    table_runtime *runtime = table->runtime;
    table_ingest_init(&table->ingest, runtime->options, &table->options, &runtime->watermarks,
                      runtime->registry);
    if (!table_ingest_resume(&table->ingest, &table->state, err)) {
        return false;
    }
    table->ingest.watching = table->startup_hold.code != STATE_HOLD_NONE;
    follow_state(table);
    return true;
}

static bool keep_result(table_handle *table, table_job_result result, base_error *err)
{
    table->last_job = result;
    if (!result.ok) {
        *err = result.err;
    }
    return result.ok;
}

/* A checkpoint would copy the rejects' contents, with their excluded columns, into the output. So a
 * cluster drops them even if Kafka no longer has the records. */
static bool drop_excluded_contents(table_handle *table, base_error *err)
{
    if (!table->runtime->options->cluster || table->startup_hold.code ||
        !table_rejects_have_excluded(&table->ingest, &table->state)) {
        return true;
    }
    state_table_drop(&table->state, STATE_REJECT_CONTENTS);
    return state_table_commit(&table->state, err);
}

bool table_open(table_handle *table, table_runtime *runtime, const char *name, base_error *err)
{
    return open_state(table, runtime, name, "db", err) &&
           ((keep_result(table, table_publisher_check(table->publisher), err) &&
             table_guard_settings(&table->state, &table->options, err)) ||
            raise_startup_hold(table, err)) &&
           open_ingest(table, err) && drop_excluded_contents(table, err);
}

/* Drops the skipped ranges of too-late changes that were never settled, so that those hold the
 * table when they are read again. */
static bool load_facts(table_handle *table, base_error *err)
{
    state_table *state = &table->state;
    sink_dates dates = {0};
    json_t *facts = NULL;
    bool ok = sink_list_dates(table->output.folder, &dates, err) &&
              table_facts_read(table->output.folder, &facts, err) &&
              ((!facts && dates.count == 0) || table_facts_load(table->output.folder, state, err));
    BASE_KEEP(skipped_range, &state->catalog.skipped_ranges,
              skipped_range->horizon == BASE_DATE_ALWAYS ||
                  skipped_range->too_late <= state->skipped_late);
    state->catalog.too_late = state->skipped_late;
    state->first = dates.count ? BASE_MIN(state->first, dates.items[0]) : BASE_DATE_NEVER;
    state->last = dates.count ? dates.items[dates.count - 1] : BASE_DATE_ALWAYS;
    json_decref(facts);
    free(dates.items);
    return ok;
}

bool table_open_anew(table_handle *table, table_runtime *runtime, const char *name,
                     const char *entry, base_error *err)
{
    char *folder = table_path(runtime->options, name, entry);
    *table = (table_handle){0};
    bool ok = base_remove_tree(folder, err) && open_state(table, runtime, name, entry, err) &&
              load_facts(table, err) && table_guard_settings(&table->state, &table->options, err) &&
              open_ingest(table, err);
    free(folder);
    return ok;
}

void table_close(table_handle *table)
{
    BASE_ASSERT(!table->busy);
    table_ingest_free(&table->ingest);
    table_publisher_free(table->publisher);
    state_table_close(&table->state);
    free(table->output.folder);
    *table = (table_handle){0};
}

table_job_request table_begin_job(table_handle *table, bool publishes, base_date until)
{
    BASE_ASSERT(!table->busy && !table->ingest.watching);
    table_job_request request = {
        .publishes = publishes,
        .until = until,
        .only = BASE_DATE_NEVER,
        .batch = table->ingest.batch,
        .offsets = table_ingest_hand_over(&table->ingest, &table->state),
    };
    table->ingest.batch = (state_batch){0};
    table->busy = true;
    return request;
}

bool table_end_job(table_handle *table, table_job_result result, base_error *err)
{
    table->busy = false;
    if (!keep_result(table, result, err)) {
        return false;
    }
    follow_state(table);
    return true;
}

bool table_save(table_handle *table, base_error *err)
{
    if (table->ingest.watching) {
        return true;
    }
    table_job_request request = table_begin_job(table, false, BASE_DATE_ALWAYS);
    return table_end_job(table, table_publisher_run(table->publisher, &request), err);
}

void table_timeline(table_handle *table, state_timeline *timeline, bool *moved)
{
    table_ingest *ingest = &table->ingest;
    BASE_EACH (substream, &ingest->catalog.substreams) {
        state_reads *reads = &substream->reads;
        if (!substream->snapshot || reads->has_last) {
            continue;
        }
        int64_t found = table_source_streamed_after(table_origin_source(ingest, substream->origin),
                                                    reads->last_record_ms);
        bool stands =
            reads->followed_ms > reads->last_record_ms && (!found || reads->followed_ms <= found);
        if (!stands && reads->followed_ms != found) {
            reads->followed_ms = found;
            ingest->changed = true;
            *moved |= substream->first_date <= ingest->published;
        }
    }
    state_timeline_init(timeline, &ingest->catalog, &table->options.state);
}

base_date table_suspect_from(const table_handle *table)
{
    base_date first = table_exclusions_first_date(&table->ingest.exclusions);
    return BASE_MAX(first, table->ingest.published + 1);
}

void table_earliest_hold(const table_handle *table, const state_timeline *timeline,
                         state_hold *hold)
{
    const table_ingest *ingest = &table->ingest;
    const state_gap *gap = state_open_gap(timeline);
    const char *name = table->output.table;
    *hold = table->state.hold;
    if (table->startup_hold.code || table->last_job.missing.code) {
        *hold = table->startup_hold.code ? table->startup_hold : table->last_job.missing;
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
    if (ingest->rejects.count && (!hold->code || ingest->rejects.from <= hold->date)) {
        *hold = (state_hold){STATE_HOLD_UNREADABLE, ingest->rejects.from};
        snprintf(
            hold->message, sizeof hold->message,
            "%.700s. `zipchain rejects` lists all such records. Mend the cause and run `zipchain "
            "resolve --table %s retry`, or drop them with `zipchain resolve --table %s skip`",
            ingest->rejects.first, name, name);
    }
    base_date suspect_from = table_suspect_from(table);
    if (suspect_from != BASE_DATE_NEVER && (!hold->code || suspect_from <= hold->date)) {
        *hold = (state_hold){STATE_HOLD_RENAME, suspect_from};
        table_exclusions_explain(&ingest->exclusions, name, hold->message, sizeof hold->message);
    }
}

void table_find_hold(table_handle *table, state_hold *hold)
{
    state_timeline timeline;
    table_timeline(table, &timeline, &(bool){false});
    table_earliest_hold(table, &timeline, hold);
    state_timeline_free(&timeline);
}
