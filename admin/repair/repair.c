#include "admin/repair/repair.h"

#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/json_checksum.h"
#include "base/log.h"
#include "sink/folder.h"
#include "state/edit.h"
#include "storage/put.h"
#include "table/hook.h"
#include "table/resolve.h"

static void begin_txn(admin_repair *repair)
{
    repair->old_pending = repair->table.state.pending.count;
    state_table_begin_txn(&repair->table.state);
}

bool admin_repair_begin(admin_repair *repair, table_runtime *runtime, const char *name,
                        base_error *err)
{
    table_handle *table = &repair->table;
    char *folder = table_path(runtime->options, name, "");
    *repair = (admin_repair){
        .runtime = runtime, .name = name, .unknown = !base_exists(folder), .only = BASE_DATE_NEVER};
    free(folder);
    if (!table_open(table, runtime, name, err)) {
        return false;
    }
    if (table->startup_hold.code) {
        return STATE_HOLD(err, table->startup_hold.code, "it is held (%s): %.960s",
                          state_hold_names[table->startup_hold.code], table->startup_hold.message);
    }
    /* Saving finishes any publication that a crash has cut short. */
    if (!table_save(table, err)) {
        return false;
    }
    begin_txn(repair);
    return true;
}

/* The rows of unpublished imports were lost with the state. If a full import's truncate stayed, it
 * would close every key. */
static void forget_unpublished_imports(table_handle *table)
{
    state_source_catalog *catalog = &table->ingest.catalog;
    base_date last = table->state.last;
    if (catalog->last_import <= last) {
        return;
    }
    base_log(BASE_LOG_WARNING,
             "%s: what was imported for the dates after %s was not yet published; import it again",
             table->output.table, base_date_format(last).text);
    catalog->last_import = last;
    BASE_KEEP(cut, &catalog->truncates, cut->origin != catalog->ownerless || cut->date <= last);
    BASE_EACH (substream, &catalog->substreams) {
        substream->first_date = substream->imported && substream->first_date > last
                                    ? BASE_DATE_NEVER
                                    : substream->first_date;
    }
}

bool admin_repair_begin_anew(admin_repair *repair, base_error *err)
{
    table_handle *table = &repair->table;
    if (!state_is_damage(err) &&
        !(err->kind == BASE_HELD && err->code == STATE_HOLD_UNKNOWN_OUTPUT)) {
        return false;
    }
    table_close(table);
    repair->anew = true;
    if (!table_open_anew(table, repair->runtime, repair->name, ADMIN_NEW_DATABASE, err)) {
        return false;
    }
    forget_unpublished_imports(table);
    begin_txn(repair);
    /* The last dates' manifests may be damaged too, so go back to one that can be read. */
    base_date date = table->state.last;
    while (date >= table->state.first && !admin_repair_rewind(repair, date, err)) {
        if (err->kind != BASE_FAILED) {
            return false;
        }
        date--;
    }
    return true;
}

static const json_t *find_point(const json_t *points, const table_partition *partition)
{
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (strcmp(base_json_text(point, "topic"), partition->topic) == 0 &&
            base_json_integer(point, "partition") == partition->kafka_offset.partition) {
            return point;
        }
    }
    return NULL;
}

static bool resume_at(table_ingest *ingest, const json_t *points, base_date date)
{
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        const char *topic = base_json_text(point, "topic");
        if (!topic || !base_json_checksum_matches(point)) {
            return false;
        }
        table_ingest_partition(ingest, topic, (int32_t)base_json_integer(point, "partition"));
    }
    bool ok = true;
    BASE_EACH (partition, &ingest->partitions) {
        ok = ok &&
             table_partition_resume(*partition, find_point(points, *partition), date,
                                    ingest->watermarks) &&
             ((*partition)->substream == TABLE_NO_SUBSTREAM ||
              (*partition)->substream < ingest->catalog.substreams.count);
    }
    return ok;
}

bool admin_repair_rewind(admin_repair *repair, base_date date, base_error *err)
{
    table_handle *table = &repair->table;
    char *path = sink_date_path(table->output.folder, date);
    json_t *manifest = NULL;
    bool ok = date < table->state.first || sink_manifest_read(path, &manifest, err);
    const json_t *points = json_object_get(manifest, "resume");
    ok = ok && (((!manifest || json_is_array(points)) && resume_at(&table->ingest, points, date)) ||
                BASE_FAIL(err, BASE_FAILED, "the offsets in %s/_manifest.json are damaged", path));
    json_decref(manifest);
    free(path);
    return ok;
}

static bool run_job(admin_repair *repair, base_date until, base_progress *progress, base_date *next,
                    base_error *err)
{
    table_handle *table = &repair->table;
    state_timeline timeline;
    table_timeline(table, &timeline, &(bool){false});
    table_job_request request = table_begin_job(table, true, until);
    request.only = repair->only;
    request.progress = progress;
    table_job_result result = table_publisher_run(table->publisher, &request);
    *next = state_next_date(&table->state, &timeline);
    state_timeline_free(&timeline);
    return table_end_job(table, result, err);
}

bool admin_repair_publish(admin_repair *repair, base_date until, base_error *err)
{
    base_progress progress = base_progress_begin("writing", "rows", 0);
    base_date next;
    bool ok;
    while ((ok = run_job(repair, until, &progress, &next, err)) && next <= until) {
    }
    base_progress_end(&progress);
    return ok;
}

void admin_repair_list_staged(admin_repair *repair)
{
    const state_pending *pending = &repair->table.state.pending;
    for (size_t i = repair->old_pending; i < pending->count; i++) {
        state_publication next = pending->items[i];
        if (!next.only_trail) {
            BASE_PUSH(&repair->effects, {next.date, next.revision});
        }
    }
}

bool admin_repair_diff(admin_repair *repair, base_error *err)
{
    bool ok = true;
    admin_repair_list_staged(repair);
    BASE_EACH (effect, &repair->effects) {
        ok = ok && admin_diff_revision(repair->table.output.folder, effect, err);
    }
    return ok;
}

/* After a failure the publication stays pending, and the service goes on trying. */
static void run_hooks(table_handle *table)
{
    enum {
        PAUSE_US = 5000
    };
    table_hook hook = {0};
    table_hook_tick(&hook, table, true);
    while (hook.process) {
        usleep(PAUSE_US);
        table_hook_tick(&hook, table, true);
    }
    table_hook_free(&hook);
}

static bool commit(admin_repair *repair, base_error *err)
{
    table_handle *table = &repair->table;
    table_offsets offsets = table_ingest_hand_over(&table->ingest, &table->state);
    table_offsets_free(&offsets);
    repair->committed = true;
    if (!state_table_commit_txn(&table->state, err)) {
        return false;
    }
    table_close(table);
    return (!repair->anew ||
            table_replace_state(repair->runtime->options, repair->name, ADMIN_NEW_DATABASE, err)) &&
           table_open(table, repair->runtime, repair->name, err);
}

bool admin_repair_commit(admin_repair *repair, base_error *err)
{
    table_handle *table = &repair->table;
    if (!admin_repair_diff(repair, err) || !commit(repair, err) ||
        !run_job(repair, BASE_DATE_ALWAYS, NULL, &(base_date){0}, err)) {
        return false;
    }
    run_hooks(table);
    return table_finish_command(table, &repair->hold, err);
}

void admin_repair_end(admin_repair *repair)
{
    table_handle *table = &repair->table;
    base_error harmless; /* the next publication removes what is left over */
    if (table->state.in_txn && !repair->runtime->read_only) {
        (void)!storage_tidy(table->output.folder, &harmless);
    }
    table_close(table);
    if (!repair->committed && (repair->anew || repair->unknown)) {
        char *folder = table_path(repair->runtime->options, repair->name,
                                  repair->unknown ? "" : ADMIN_NEW_DATABASE);
        (void)!base_remove_tree(folder, &harmless);
        free(folder);
    }
    free(repair->effects.items);
}
