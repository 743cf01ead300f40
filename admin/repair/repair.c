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

static void rehearse(consumer_repair *repair)
{
    repair->old_marks = repair->table.ledger.pending.count;
    state_ledger_rehearse(&repair->table.ledger);
}

bool consumer_repair_begin(consumer_repair *repair, consumer_site *site, const char *name,
                           base_error *err)
{
    consumer_table *table = &repair->table;
    char *folder = consumer_table_path(site->options, name, "");
    *repair = (consumer_repair){
        .site = site, .name = name, .unknown = !base_exists(folder), .only = BASE_DATE_NEVER};
    free(folder);
    if (!consumer_table_open(table, site, name, err)) {
        return false;
    }
    if (table->barrier.code) {
        return STATE_HOLD(err, table->barrier.code, "it is held (%s): %.960s",
                          state_hold_names[table->barrier.code], table->barrier.message);
    }
    /* Saving finishes any publication that a crash has cut short. */
    if (!consumer_table_save(table, err)) {
        return false;
    }
    rehearse(repair);
    return true;
}

/* Their rows were only in the state, so a full one would now close every key. */
static void forget_unpublished_imports(consumer_table *table)
{
    state_roster *roster = &table->intake.roster;
    base_date last = table->ledger.last;
    if (roster->last_import <= last) {
        return;
    }
    base_log(BASE_LOG_WARNING,
             "%s: what was imported for the dates after %s was not yet published; import it again",
             table->output.table, base_date_format(last).text);
    roster->last_import = last;
    BASE_KEEP(cut, &roster->truncates, cut->origin != roster->ownerless || cut->date <= last);
    BASE_EACH (lane, &roster->lanes) {
        lane->first_date =
            lane->imported && lane->first_date > last ? BASE_DATE_NEVER : lane->first_date;
    }
}

bool consumer_repair_begin_anew(consumer_repair *repair, base_error *err)
{
    consumer_table *table = &repair->table;
    if (!state_is_damage(err) &&
        !(err->kind == BASE_HELD && err->code == STATE_HOLD_UNKNOWN_OUTPUT)) {
        return false;
    }
    consumer_table_close(table);
    repair->anew = true;
    if (!consumer_table_open_anew(table, repair->site, repair->name, CONSUMER_NEW_DATABASE, err)) {
        return false;
    }
    forget_unpublished_imports(table);
    rehearse(repair);
    /* The last dates may be the damaged ones. */
    base_date date = table->ledger.last;
    while (date >= table->ledger.first && !consumer_repair_rewind(repair, date, err)) {
        if (err->kind != BASE_FAILED) {
            return false;
        }
        date--;
    }
    return true;
}

static const json_t *find_point(const json_t *points, const consumer_partition *partition)
{
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (strcmp(base_json_text(point, "topic"), partition->topic) == 0 &&
            base_json_integer(point, "partition") == partition->place.partition) {
            return point;
        }
    }
    return NULL;
}

static bool resume_at(consumer_intake *intake, const json_t *points, base_date date)
{
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        const char *topic = base_json_text(point, "topic");
        if (!topic || !base_is_sealed(point)) {
            return false;
        }
        consumer_intake_partition(intake, topic, (int32_t)base_json_integer(point, "partition"));
    }
    bool ok = true;
    BASE_EACH (partition, &intake->partitions) {
        ok = ok &&
             consumer_partition_resume(*partition, find_point(points, *partition), date,
                                       intake->clock) &&
             ((*partition)->lane == CONSUMER_NO_LANE ||
              (*partition)->lane < intake->roster.lanes.count);
    }
    return ok;
}

bool consumer_repair_rewind(consumer_repair *repair, base_date date, base_error *err)
{
    consumer_table *table = &repair->table;
    char *path = sink_date_path(table->output.folder, date);
    json_t *manifest = NULL;
    bool ok = date < table->ledger.first || sink_manifest_read(path, &manifest, err);
    const json_t *points = json_object_get(manifest, "resume");
    ok = ok && (((!manifest || json_is_array(points)) && resume_at(&table->intake, points, date)) ||
                BASE_FAIL(err, BASE_FAILED, "the offsets in %s/_manifest.json are damaged", path));
    json_decref(manifest);
    free(path);
    return ok;
}

static bool run_job(consumer_repair *repair, base_date until, base_progress *progress,
                    base_date *next, base_error *err)
{
    consumer_table *table = &repair->table;
    state_timeline timeline;
    consumer_table_timeline(table, &timeline, &(bool){false});
    consumer_job_request request = consumer_table_begin_job(table, true, until);
    request.only = repair->only;
    request.progress = progress;
    consumer_job_result result = consumer_publisher_run(table->publisher, &request);
    *next = state_next_date(&table->ledger, &timeline);
    state_timeline_free(&timeline);
    return consumer_table_end_job(table, result, err);
}

bool consumer_repair_publish(consumer_repair *repair, base_date until, base_error *err)
{
    base_progress progress = base_progress_begin("writing", "rows", 0);
    base_date next;
    bool ok;
    while ((ok = run_job(repair, until, &progress, &next, err)) && next <= until) {
    }
    base_progress_end(&progress);
    return ok;
}

void consumer_repair_list_staged(consumer_repair *repair)
{
    const state_pending *pending = &repair->table.ledger.pending;
    for (size_t i = repair->old_marks; i < pending->count; i++) {
        state_publication next = pending->items[i];
        if (!next.only_trail) {
            BASE_PUSH(&repair->effects, {next.date, next.revision});
        }
    }
}

bool consumer_repair_tally(consumer_repair *repair, base_error *err)
{
    bool ok = true;
    consumer_repair_list_staged(repair);
    BASE_EACH (effect, &repair->effects) {
        ok = ok && consumer_tally(repair->table.output.folder, effect, err);
    }
    return ok;
}

/* After a failure the publication stays pending, and the service goes on trying. */
static void run_hooks(consumer_table *table)
{
    enum {
        PAUSE_US = 5000
    };
    consumer_hook hook = {0};
    consumer_hook_tend(&hook, table, true);
    while (hook.process) {
        usleep(PAUSE_US);
        consumer_hook_tend(&hook, table, true);
    }
    consumer_hook_free(&hook);
}

static bool commit(consumer_repair *repair, base_error *err)
{
    consumer_table *table = &repair->table;
    consumer_offsets offsets = consumer_intake_hand_over(&table->intake, &table->ledger);
    consumer_offsets_free(&offsets);
    repair->performed = true;
    if (!state_ledger_perform(&table->ledger, err)) {
        return false;
    }
    consumer_table_close(table);
    return (!repair->anew || consumer_replace_state(repair->site->options, repair->name,
                                                    CONSUMER_NEW_DATABASE, err)) &&
           consumer_table_open(table, repair->site, repair->name, err);
}

bool consumer_repair_perform(consumer_repair *repair, base_error *err)
{
    consumer_table *table = &repair->table;
    if (!consumer_repair_tally(repair, err) || !commit(repair, err) ||
        !run_job(repair, BASE_DATE_ALWAYS, NULL, &(base_date){0}, err)) {
        return false;
    }
    run_hooks(table);
    return consumer_conclude(table, &repair->hold, err);
}

void consumer_repair_end(consumer_repair *repair)
{
    consumer_table *table = &repair->table;
    base_error harmless; /* what is left over goes with the next publication */
    if (table->ledger.rehearsing && !repair->site->read_only) {
        (void)!sink_store_tidy(table->output.folder, &harmless);
    }
    consumer_table_close(table);
    if (!repair->performed && (repair->anew || repair->unknown)) {
        char *folder = consumer_table_path(repair->site->options, repair->name,
                                           repair->unknown ? "" : CONSUMER_NEW_DATABASE);
        (void)!base_remove_tree(folder, &harmless);
        free(folder);
    }
    free(repair->effects.items);
}
