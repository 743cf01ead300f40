#include "table/lineage.h"

#include "base/json.h"
#include "sink/folder.h"
#include "sink/trail.h"
#include "state/chain/trail.h"
#include "table/partition.h"

/* Clocks rise with the offsets, and a late change keeps its own time. */
static state_place last_of(const state_changes *changes)
{
    const state_change *last = changes->items;
    BASE_EACH (change, changes) {
        state_delivery own = state_stamp_delivery(change->stamp),
                       best = state_stamp_delivery(last->stamp);
        bool by_offset =
            own.flags & best.flags & STATE_STAMP_IN_ORDER && state_same_offsets(&own, &best);
        last = by_offset || base_bytes_compare(change->stamp, last->stamp) > 0 ? change : last;
    }
    return state_stamp_read(last->stamp).place;
}

static consumer_cause cause_of(const state_changes *changes, const json_t *manifest)
{
    if (changes->count == 0) {
        return (consumer_cause){CONSUMER_SWEPT};
    }
    state_place place = last_of(changes);
    consumer_cause cause = {place.topic ? CONSUMER_STREAMED : CONSUMER_IMPORTED, NULL,
                            place.partition, place.offset};
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(manifest, "resume"), index, point) {
        const char *topic = base_json_text(point, "topic");
        cause.topic =
            topic && consumer_point_topic_number(point, topic) == place.topic ? topic : cause.topic;
    }
    return cause;
}

bool consumer_trace(const char *folder, const json_t *manifest, base_date date, base_bytes key,
                    consumer_cause *cause, base_error *err)
{
    char *path = sink_date_path(folder, date);
    sink_trail trail;
    state_changes changes = {0};
    *cause = (consumer_cause){CONSUMER_UNTOUCHED};
    bool ok = sink_trail_open(&trail, path, err) && sink_trail_seek(&trail, key, err);
    if (ok && trail.value.size && base_bytes_equal(trail.key, key)) {
        state_trail_decode(trail.value, &changes);
        *cause = cause_of(&changes, manifest);
    }
    free(changes.items);
    sink_trail_free(&trail);
    free(path);
    return ok;
}
