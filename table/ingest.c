#include "table/ingest.h"

#include "state/chain/catalog_columns.h"
#include "state/chain/order.h"
#include "state/late.h"
#include "table/gap.h"
#include "table/rejects.h"
#include "table/substream_lookup.h"
#include "table/transform.h"

/* One change on its way in. */
typedef struct {
    state_arrival record;
    consumer_partition *partition;
    base_date date;
    consumer_path path;
    state_stamped stamped;
} arrival;

static void witness(consumer_intake *intake, consumer_mark *mark, const arrival *change)
{
    if (change->record.from_future) {
        return;
    }
    mark->last_record_ms = BASE_MAX(mark->last_record_ms, change->record.record_ms);
    mark->source->last_record_ms = BASE_MAX(mark->source->last_record_ms, change->record.record_ms);
    if (change->record.event->phase != SCHEMA_STREAMED) {
        return;
    }
    base_date proves = consumer_clock_past(
        intake->clock, BASE_MIN(change->record.event->source_ms, change->record.record_ms));
    consumer_clock_witness(intake->clock, mark->source, proves, change->record.record_ms);
    if (proves > mark->proved) {
        intake->clock->has_news = true;
        mark->proved = proves;
        mark->proved_ms = change->record.record_ms;
    }
}

static void note_read(state_reads *reads, const consumer_mark *mark, const arrival *change)
{
    reads->last_record_ms = BASE_MAX(reads->last_record_ms, change->record.record_ms);
    reads->has_first |= change->record.event->first_read;
    reads->has_last |= change->record.event->last_read;
    reads->after_stream |= mark->proved != BASE_DATE_ALWAYS;
    reads->regressed |= schema_position_compare(&mark->log.moment.position, &reads->position) > 0;
}

/* A time that lies ahead of the moment of reading comes from a wrong clock. That moment stands in
 * for it, and so its change shows from today on. */
static void note_times(consumer_intake *intake, int64_t timestamp_ms, arrival *change)
{
    state_arrival *record = &change->record;
    int64_t grace_ms = intake->options->grace_ms, dated_ms = record->event->dated_ms;
    record->time_ms = record->event->source_ms;
    record->record_ms = timestamp_ms > 0 ? timestamp_ms : record->time_ms;
    if (record->record_ms > intake->now_ms + grace_ms) {
        intake->now_ms = base_wall_ms();
    }
    if (record->record_ms > intake->now_ms + grace_ms) {
        record->from_future = record->time_ms > intake->now_ms + grace_ms;
        record->record_ms = intake->now_ms;
        record->time_ms = record->from_future ? intake->now_ms : record->time_ms;
        dated_ms = dated_ms > intake->now_ms + BASE_DAY_MS ? intake->now_ms : dated_ms;
    }
    change->date = base_calendar_date(&intake->calendar, dated_ms);
}

static void stamp(consumer_intake *intake, consumer_mark *mark, arrival *change)
{
    state_roster *roster = &intake->roster;
    state_lane *lane = &roster->lanes.items[change->path.lane];
    state_mark_advance(&mark->log, &change->record, &change->stamped);
    if (change->stamped.begins_log) {
        state_roster_fail_over(roster, lane->origin, change->date, &mark->log.failover);
    }
    if (lane->snapshot && !change->stamped.is_behind) {
        note_read(&lane->reads, mark, change);
    }
}

static void add_to_batch(consumer_intake *intake, const arrival *arrived)
{
    base_date shelf = arrived->date;
    const schema_event *event = arrived->record.event;
    uint16_t expectation = arrived->stamped.expectation;
    state_change change = {arrived->path.lane, 0, state_stamp_bytes(&arrived->stamped.stamp)};
    if (event->closes_old_key) {
        change.flags = STATE_CHANGE_DELETE | STATE_CHANGE_MOVES |
                       (expectation ? expectation | STATE_CHANGE_WAS_KNOWN : 0);
        state_batch_add(&intake->batch, shelf, event->old_key, &change);
    }
    change.flags = expectation;
    if (event->op == SCHEMA_DELETE) {
        change.flags |= STATE_CHANGE_DELETE | event->moves_away * STATE_CHANGE_MOVES;
    } else if (event->partial) {
        change.flags |=
            STATE_CHANGE_PARTIAL | (shelf < arrived->partition->newest) * STATE_CHANGE_BACKDATED;
    }
    change.row = event->row;
    change.old_key = event->old_key;
    state_batch_add(&intake->batch, shelf, event->key, &change);
}

static void file_too_late(consumer_intake *intake, const arrival *change, base_date date)
{
    const schema_event *event = change->record.event;
    base_bytes stamp = state_stamp_bytes(&change->stamped.stamp);
    intake->roster.too_late++;
    state_roster_waive(&intake->roster, change->record.place, intake->roster.horizon);
    state_late_add(&intake->batch, date, event->key, change->path.lane, stamp);
    if (event->closes_old_key) {
        state_late_add(&intake->batch, date, event->old_key, change->path.lane, stamp);
    }
}

/* Without a position, only the changes' own times tell which layout came first: a stamp's clock may
 * have been raised, and its place breaks ties at random. A flat delete need not show the layout. */
static void note_layout(state_roster *roster, const arrival *change)
{
    const schema_event *event = change->record.event;
    if (event->phase == SCHEMA_SNAPSHOT || (event->flat && event->op != SCHEMA_PUT)) {
        return;
    }
    const state_stamped *stamped = &change->stamped;
    state_stamped by_time;
    if (!event->positioned) {
        by_time.fields = (state_stamp_fields){{change->record.time_ms * 1000}};
        state_stamp_make(&by_time.fields, &by_time.stamp);
        stamped = &by_time;
    }
    state_roster_raise_watermark(roster, change->path.lane, event->phase == SCHEMA_INCREMENTAL,
                                 change->date, &stamped->stamp, &stamped->fields);
}

static void file(consumer_intake *intake, const arrival *change)
{
    state_roster *roster = &intake->roster;
    state_lane *lane = &roster->lanes.items[change->path.lane];
    base_date start = lane->origin < intake->starts.count
                          ? intake->starts.items[lane->origin]
                          : BASE_MAX(intake->chain_options->first_date, roster->loaded);
    base_date counted = BASE_MAX(change->date, start);
    if (change->record.place.offset < change->partition->waived_until &&
        state_is_waived(roster, change->record.place, counted)) {
        return;
    }
    intake->earliest = BASE_MIN(intake->earliest, change->date);
    if (counted < roster->horizon &&
        change->record.place.offset >= change->partition->reread_until) {
        file_too_late(intake, change, counted);
        return;
    }
    state_lane_note(lane, change->date, &change->stamped.stamp, change->record.record_ms);
    note_layout(roster, change);
    if (change->record.event->op == SCHEMA_TRUNCATE) {
        state_roster_truncate(roster,
                              &(state_truncate){lane->origin, change->date, change->stamped.stamp});
    } else {
        add_to_batch(intake, change);
    }
}

static void add_event(consumer_intake *intake, consumer_partition *partition,
                      const consumer_record *record, const schema_event *event)
{
    arrival change;
    change.record = (state_arrival){event, partition->place, (uint32_t)partition->logs};
    change.record.place.offset = record->offset;
    change.partition = partition;
    note_times(intake, record->content.timestamp_ms, &change);
    change.path = consumer_find_path(intake, partition, event, change.date);
    if (change.date > partition->newest) {
        consumer_partition_step(partition, change.date, record->offset);
    }
    consumer_mark *mark = consumer_marks_need(&partition->marks, change.path.source);
    if (partition->open_gap) {
        consumer_gap_bound(intake, partition, event, change.record.record_ms);
    }
    stamp(intake, mark, &change);
    witness(intake, mark, &change);
    if (!intake->watching) {
        file(intake, &change);
    }
    partition->lane = change.path.lane;
    partition->flat = event->flat;
}

bool consumer_intake_add(consumer_intake *intake, consumer_partition *partition,
                         const consumer_record *record, base_error *err)
{
    if (!record->content.value.data && !partition->flat) {
        /* It follows an envelope's delete, unless the format is still unknown. */
        return partition->lane != CONSUMER_NO_LANE || partition->streak < 0 ||
               BASE_FAIL(err, BASE_INVALID, "it is a tombstone after records that are unreadable");
    }
    schema_events events = record->decoded ? *record->decoded : (schema_events){0};
    if ((!record->decoded && !schema_decode(intake->decoder, &record->content, &events, err)) ||
        !consumer_transform(intake, record->content.topic, &events, err)) {
        return false;
    }
    BASE_EACH (event, &events) {
        add_event(intake, partition, record, event);
    }
    return true;
}

/* A replay cannot stop short of what was read before. */
static bool pause_at(consumer_intake *intake, const consumer_partition *partition,
                     const consumer_record *record, base_error *err)
{
    if (record->offset < partition->reread_until) {
        char cause[sizeof err->message];
        consumer_exclusions_explain(&intake->exclusions, intake->chain_options->table, cause,
                                    sizeof cause);
        return STATE_HOLD(err, STATE_HOLD_RENAME, "%s", cause);
    }
    BASE_PUSH(&intake->pauses, {partition, consumer_partition_copy(partition)});
    return true;
}

static bool add_or_reject(consumer_intake *intake, consumer_partition *partition,
                          const consumer_record *record, base_error *err)
{
    if (consumer_intake_add(intake, partition, record, err)) {
        if (partition->streak >= 0 && record->content.value.data) {
            consumer_rejects_end_streak(intake, partition);
        }
    } else if (err->kind != BASE_INVALID) {
        return false;
    } else if (err->code == CONSUMER_SUSPECT_COLUMN) {
        return pause_at(intake, partition, record, err);
    } else if (!intake->watching) {
        consumer_rejects_add(intake, partition, record, err->message);
    }
    return true;
}

bool consumer_intake_take(consumer_intake *intake, consumer_partition *partition,
                          const consumer_record *record, base_error *err)
{
    if (!consumer_intake_paused(intake, partition) &&
        !add_or_reject(intake, partition, record, err)) {
        return false;
    }
    partition->records++;
    partition->last = (consumer_landmark){record->offset, record->content.timestamp_ms};
    partition->place.offset = record->offset + 1;
    intake->changed = true;
    return true;
}
