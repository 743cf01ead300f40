#include "admin/repair/kafka_replay.h"

#include <inttypes.h>

#include "admin/repair/rebuild_state.h"
#include "consumer/scan.h"
#include "state/journal.h"

static bool cannot_replay(const consumer_reread *self, base_error *err)
{
    base_error cause = *err;
    base_date reach = state_ledger_reach(&self->repair->table.ledger);
    if (self->repair->anew || reach == BASE_DATE_NEVER) {
        return BASE_FAIL(err, BASE_FAILED,
                         "%.800s. Nothing was changed. Replay a later date; --from-state needs no "
                         "Kafka, but it needs the state",
                         cause.message);
    }
    return BASE_FAIL(
        err, BASE_FAILED,
        "%.800s. Nothing was changed. --from-state needs no Kafka, and reaches back to %s",
        cause.message, base_date_format(reach).text);
}

static bool made_anew(const consumer_reread *self, const consumer_partition *partition,
                      base_error *err)
{
    base_error_set(err, BASE_FAILED, "%s partition %d was cut back or made anew since it was read",
                   partition->topic, partition->place.partition);
    return cannot_replay(self, err);
}

/* NULL for a partition that is new. */
static const consumer_standing *standing_of(const consumer_reread *self,
                                            const consumer_partition *partition)
{
    for (size_t i = 0; i < self->before.count; i++) {
        if (self->repair->table.intake.partitions.items[i] == partition) {
            return &self->before.items[i];
        }
    }
    return NULL;
}

static bool check_extent(void *context, const consumer_extent *extent, consumer_stretch *stretch,
                         base_error *err)
{
    consumer_reread *self = context;
    consumer_partition *partition =
        consumer_intake_partition(&self->repair->table.intake, extent->topic, extent->partition);
    int64_t from = partition->place.offset;
    self->listed += from < partition->reread_until;
    stretch->owner = partition;
    const consumer_standing *before = standing_of(self, partition);
    if (extent->end < partition->reread_until || (before && before->logs != partition->logs)) {
        return made_anew(self, partition, err);
    }
    if (consumer_topic_ids_differ(&partition->topic_id, &extent->topic_id)) {
        base_error_set(err, BASE_FAILED,
                       "%s has another id than when it was read, so it may have been made anew; "
                       "`zipchain run` finds that out",
                       extent->topic);
        return cannot_replay(self, err);
    }
    if (from < extent->begin) {
        base_error_set(err, BASE_FAILED,
                       "Kafka no longer has offsets %" PRId64 " to %" PRId64 " of %s partition %d",
                       from, extent->begin - 1, extent->topic, extent->partition);
        return cannot_replay(self, err);
    }
    return true;
}

bool consumer_reread_prepare(consumer_reread *reread, base_error *err)
{
    consumer_repair *repair = reread->repair;
    consumer_intake *intake = &repair->table.intake;
    BASE_EACH (partition, &intake->partitions) {
        (*partition)->reread_until = (*partition)->place.offset;
        BASE_PUSH(&reread->before, {(*partition)->records, (*partition)->logs, (*partition)->last});
    }
    if (!consumer_repair_rewind(repair, reread->date - 1, err)) {
        return BASE_FAIL_AT(err, "its offsets are in the date before, so replay %s",
                            base_date_format(reread->date - 1).text);
    }
    size_t needed = 0;
    BASE_EACH (partition, &intake->partitions) {
        needed += (*partition)->place.offset < (*partition)->reread_until;
    }
    if (!consumer_scan(repair->site->options, repair->name,
                       &(consumer_scanner){check_extent, NULL, reread}, err)) {
        return false;
    }
    base_error_set(err, BASE_FAILED,
                   "Kafka no longer lists %zu of the partitions that it was read from",
                   needed - reread->listed);
    return reread->listed == needed || cannot_replay(reread, err);
}

static consumer_holes *holes_of(const consumer_reread *self, const consumer_partition *partition)
{
    BASE_EACH (holes, &self->holes) {
        if (holes->partition == partition->place.partition &&
            strcmp(holes->topic, partition->topic) == 0) {
            return holes;
        }
    }
    return NULL;
}

static bool plan(void *context, const consumer_extent *extent, consumer_stretch *stretch,
                 base_error *err)
{
    if (!check_extent(context, extent, stretch, err)) {
        return false;
    }
    consumer_reread *self = context;
    consumer_partition *partition = stretch->owner;
    BASE_PUSH(&self->holes, {partition->topic, extent->partition, extent->leader});
    stretch->from = partition->place.offset;
    stretch->until = extent->end;
    return true;
}

/* For a partition that has come back to where it stood. Compaction takes records from the middle of
 * the log, and so history from the chain. */
static bool check_return(const consumer_reread *self, const consumer_partition *partition,
                         base_error *err)
{
    const consumer_standing *before = standing_of(self, partition);
    if (!before) {
        return true;
    }
    if (partition->records < before->records) {
        base_error_set(
            err, BASE_FAILED,
            "%s partition %d has lost %" PRId64 " record(s) since they were read: it is compacted",
            partition->topic, partition->place.partition, before->records - partition->records);
        return cannot_replay(self, err);
    }
    return partition->last.offset != before->last.offset ||
           partition->last.timestamp_ms == before->last.timestamp_ms ||
           made_anew(self, partition, err);
}

/* For the offsets up to `until` that the partition passes without a record, if they are new. */
static bool check_hole(consumer_reread *self, const consumer_partition *partition, int64_t until,
                       base_error *err)
{
    int64_t from = BASE_MAX(partition->place.offset, partition->reread_until);
    bool removed = false;
    if (from < until && !consumer_probe_is_removed(&self->probe, holes_of(self, partition), from,
                                                   until, &removed, err)) {
        return false;
    }
    if (removed) {
        base_error_set(err, BASE_FAILED,
                       "%s partition %d has lost records before offset %" PRId64
                       ": it is compacted",
                       partition->topic, partition->place.partition, until);
    }
    return !removed || cannot_replay(self, err);
}

static bool check_returns(const consumer_reread *self, base_error *err)
{
    bool ok = true;
    BASE_EACH (partition, &self->repair->table.intake.partitions) {
        ok = ok && check_return(self, *partition, err);
    }
    return ok;
}

static bool spill(consumer_table *table, base_error *err)
{
    return state_journal_append(&table->ledger, &table->intake.batch, err);
}

static bool take(void *context, void *owner, const consumer_record *record, base_error *err)
{
    consumer_reread *self = context;
    consumer_table *table = &self->repair->table;
    consumer_intake *intake = &table->intake;
    consumer_partition *partition = owner;
    bool crosses = partition->place.offset <= partition->reread_until &&
                   record->offset >= partition->reread_until;
    if ((crosses && !check_return(self, partition, err)) ||
        !check_hole(self, partition, record->offset, err) ||
        !consumer_intake_take(intake, partition, record, err)) {
        return false;
    }
    if (intake->rejects.count) {
        return STATE_HOLD(err, STATE_HOLD_UNREADABLE,
                          "a record is unreadable, so nothing was changed: %.700s. Mend the cause; "
                          "or, if `zipchain run` holds the table for it, end that hold first",
                          intake->rejects.first);
    }
    return state_batch_bytes(&intake->batch) < intake->options->memory_bytes / 4 ||
           spill(table, err);
}

static bool keep_imports(void *context, base_bytes key, state_changes *changes, base_error *err)
{
    (void)key, (void)err;
    const state_roster *roster = context;
    BASE_KEEP(change, changes,
              roster->lanes.items[change->lane].imported || change->flags & STATE_CHANGE_FILLED);
    return true;
}

static bool drop_streamed(consumer_table *table, base_date from, base_error *err)
{
    state_roster *roster = &table->intake.roster;
    BASE_KEEP(run, &table->ledger.journal, run->date < from || run->date <= roster->last_import);
    return state_journal_edit(&table->ledger, from, roster->last_import,
                              (state_editor){keep_imports, roster}, err);
}

bool consumer_reread_run(consumer_reread *reread, base_error *err)
{
    consumer_repair *repair = reread->repair;
    reread->probe.options = repair->site->options;
    return drop_streamed(&repair->table, reread->date, err) &&
           consumer_scan(repair->site->options, repair->name,
                         &(consumer_scanner){plan, take, reread}, err) &&
           check_returns(reread, err) && spill(&repair->table, err);
}

void consumer_reread_free(consumer_reread *reread)
{
    consumer_probe_close(&reread->probe);
    BASE_EACH (holes, &reread->holes) {
        consumer_holes_free(holes);
    }
    free(reread->holes.items);
    free(reread->before.items);
}
