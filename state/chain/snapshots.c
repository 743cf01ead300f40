#include "state/chain/snapshots.h"

#include "state/chain/order.h"

typedef BASE_ARRAY(const state_substream *) substream_list;

static int compare_parts(const void *left, const void *right)
{
    const state_substream *a = *(const state_substream *const *)left,
                          *b = *(const state_substream *const *)right;
    int order = BASE_ORDER(a->origin, b->origin);
    order = order ? order : BASE_ORDER(a->first_record_ms, b->first_record_ms);
    return order ? order
                 : base_bytes_compare(state_stamp_bytes(&a->first_stamp),
                                      state_stamp_bytes(&b->first_stamp));
}

static bool ended_before(const state_snapshot *snapshot, int64_t record_ms)
{
    return snapshot->has_last || (snapshot->followed_ms && snapshot->followed_ms < record_ms);
}

/* The threads of a parallel snapshot send side by side, so reads may come before its `first` marker
 * and after its `last`, but not by more than this. */
enum {
    THREAD_SKEW_MS = 10000
};

static int64_t pause_before(const state_substream *part, int64_t last_record_ms)
{
    return part->first_record_ms - last_record_ms;
}

/* Whether a part without a `first` marker is nearer in time to the next such marker than to the
 * snapshot so far. A part is one substream of snapshot reads. */
static bool leads_next(const state_snapshot *snapshot, const substream_list *parts, size_t index)
{
    const state_substream *part = parts->items[index];
    for (size_t i = index + 1; i < parts->count && parts->items[i]->origin == part->origin; i++) {
        if (parts->items[i]->reads.has_first) {
            return pause_before(parts->items[i], part->reads.last_record_ms) <
                   BASE_MIN(pause_before(part, snapshot->last_record_ms), THREAD_SKEW_MS);
        }
    }
    return false;
}

static bool continues(const state_snapshot *snapshot, const substream_list *parts, size_t index)
{
    const state_substream *part = parts->items[index];
    if (part->origin != snapshot->origin) {
        return false;
    }
    bool ended = ended_before(snapshot, part->first_record_ms);
    bool adjoins = pause_before(part, snapshot->last_record_ms) <= THREAD_SKEW_MS;
    /* A quiet database gives a second snapshot the position of the first. */
    if (schema_position_compare(&part->reads.position, &snapshot->start.position) == 0) {
        return part->first_date <= snapshot->date || !ended;
    }
    if (part->reads.has_first) {
        return !snapshot->has_first && adjoins &&
               (!ended || part->first_record_ms <= snapshot->last_record_ms);
    }
    return snapshot->has_first && (adjoins || !ended) && !leads_next(snapshot, parts, index);
}

static void join_part(state_snapshot *snapshot, const state_substream *part)
{
    int64_t clock_us = state_stamp_log_point(state_stamp_bytes(&part->first_stamp)).clock_us;
    /* A thread may report the position at which the stream paused. */
    if (schema_position_compare(&part->reads.position, &snapshot->start.position) > 0) {
        snapshot->start.position = part->reads.position;
        snapshot->regressed = false;
    }
    snapshot->regressed |=
        part->reads.regressed &&
        schema_position_compare(&part->reads.position, &snapshot->start.position) == 0;
    snapshot->date = BASE_MAX(snapshot->date, part->first_date);
    snapshot->start.clock_us = BASE_MIN(snapshot->start.clock_us, clock_us);
    snapshot->last_record_ms = BASE_MAX(snapshot->last_record_ms, part->reads.last_record_ms);
    snapshot->followed_ms = part->reads.followed_ms;
    snapshot->has_first |= part->reads.has_first;
    snapshot->has_last |= part->reads.has_last;
    snapshot->after_stream |= part->reads.after_stream;
}

/* Joins the parts from `first` on that form one snapshot, and returns where the next begins. */
static size_t join_parts(const substream_list *parts, size_t first, state_snapshot *snapshot)
{
    const state_substream *head = parts->items[first];
    *snapshot = (state_snapshot){.origin = head->origin,
                                 .date = head->first_date,
                                 .start = {INT64_MAX, head->reads.position},
                                 .first_record_ms = head->first_record_ms};
    size_t end = first;
    do {
        join_part(snapshot, parts->items[end++]);
    } while (end < parts->count && continues(snapshot, parts, end));
    return end;
}

/* Whether the origin had streamed changes before the snapshot. Source times cannot tell: a change
 * may be streamed after a snapshot and yet carry an earlier time. */
static bool follows_stream(const state_source_catalog *catalog, const state_snapshot *snapshot)
{
    BASE_EACH (substream, &catalog->substreams) {
        if (substream->origin != snapshot->origin || substream->snapshot ||
            substream->first_record_ms > snapshot->first_record_ms) {
            continue;
        }
        state_log_point first = state_stamp_log_point(state_stamp_bytes(&substream->first_stamp));
        if (snapshot->after_stream ||
            schema_position_compare(&first.position, &snapshot->start.position) <= 0) {
            return true;
        }
    }
    return false;
}

static bool has_taken_over(const state_timeline *timeline, const state_snapshot *snapshot)
{
    BASE_EACH (rename, &timeline->renames) {
        if (rename->to == snapshot->origin && rename->statement->date <= snapshot->date) {
            return true;
        }
    }
    return false;
}

static void admit(state_timeline *timeline, state_snapshot snapshot)
{
    size_t count = timeline->snapshots.count;
    base_date loaded = timeline->catalog->loaded;
    snapshot.initial =
        (count == 0 || timeline->snapshots.items[count - 1].origin != snapshot.origin) &&
        !follows_stream(timeline->catalog, &snapshot) && !has_taken_over(timeline, &snapshot) &&
        (loaded == BASE_DATE_ALWAYS || snapshot.date <= loaded);
    /* The partitions may have failed over to a new log before the reads came. */
    snapshot.regressed |= state_catalog_has_failed_over(
        timeline->catalog, snapshot.origin, snapshot.start.clock_us - BASE_DAY_MS * 1000,
        &snapshot.start);
    if (snapshot.initial) {
        timeline->starts[snapshot.origin] = snapshot.date;
    }
    BASE_PUSH(&timeline->snapshots, snapshot);
}

void state_find_snapshots(state_timeline *timeline)
{
    const state_source_catalog *catalog = timeline->catalog;
    substream_list parts = {0};
    BASE_EACH (substream, &catalog->substreams) {
        if (substream->snapshot && substream->first_date != BASE_DATE_NEVER) {
            BASE_PUSH(&parts, substream);
        }
    }
    BASE_SORT(&parts, compare_parts);
    for (size_t first = 0, end; first < parts.count; first = end) {
        state_snapshot snapshot;
        end = join_parts(&parts, first, &snapshot);
        bool last = end == parts.count || parts.items[end]->origin != snapshot.origin;
        snapshot.finished =
            ended_before(&snapshot, last ? INT64_MAX : parts.items[end]->first_record_ms);
        snapshot.date = BASE_MAX(snapshot.date, timeline->starts[snapshot.origin]);
        bool replaced = !last && !snapshot.finished;
        for (size_t i = first; i < end; i++) {
            snapshot.last_substream = (uint32_t)(parts.items[i] - catalog->substreams.items);
            timeline->floors[snapshot.last_substream] = replaced ? BASE_DATE_NEVER : snapshot.date;
            timeline->substream_snapshots[snapshot.last_substream] = (uint32_t)first;
        }
        if (!replaced) {
            admit(timeline, snapshot);
        }
    }
    free(parts.items);
}
