#include "consumer/service/receiver.h"

#include "consumer/table/gap.h"

static void note_progress(consumer_staff *staff, consumer_feed *feed)
{
    if (consumer_feed_arrived(feed)) {
        staff->stirred = true;
        feed->halted = consumer_is_batch(staff);
    }
}

static void halt(consumer_staff *staff, consumer_feed *feed, const char *cause)
{
    feed->halted = feed->troubled = staff->stirred = true;
    feed->troubled_at = feed->partition->place.offset;
    consumer_outage_note(&staff->outage, cause);
}

/* False if the feed is halted, as it is from now on if it has lost track of its log. */
static bool follow(consumer_staff *staff, consumer_feed *feed)
{
    if (!feed->halted && consumer_feed_lost_track(feed, staff->polled)) {
        feed->halted = staff->stirred = true;
    }
    feed->heard = staff->polled;
    return !feed->halted;
}

/* A record from before the next offset must be the one that was read last. */
static void recognise(consumer_staff *staff, consumer_feed *feed, const consumer_record *record)
{
    const consumer_landmark *last = &feed->partition->last;
    if (record->offset == last->offset && record->content.timestamp_ms == last->timestamp_ms) {
        note_progress(staff, feed);
    } else {
        consumer_gap_note(&feed->table->intake, feed->partition, feed->begin);
        feed->halted = staff->stirred = true;
    }
}

static void on_record(void *context, void *owner, const consumer_record *record)
{
    consumer_staff *staff = context;
    consumer_feed *feed = owner;
    base_error err;
    if (!follow(staff, feed)) {
        return;
    }
    feed->doubtful = false;
    if (record->offset < feed->partition->place.offset) {
        recognise(staff, feed, record);
        return;
    }
    if (!consumer_intake_take(&feed->table->intake, feed->partition, record, &err)) {
        halt(staff, feed, err.message);
        return;
    }
    note_progress(staff, feed);
    staff->unweighed_bytes += record->content.value.size + 128;
    if (staff->unweighed_bytes > staff->estate.site.options->memory_bytes / 512) {
        consumer_staff_keep_to_budget(staff);
    }
}

static void on_reached(void *context, void *owner, int64_t offset)
{
    consumer_feed *feed = owner;
    /* Transaction markers and aborted records take offsets, and are never delivered. */
    bool moves = offset > feed->partition->place.offset;
    if (moves ? !follow(context, feed) : feed->halted) {
        return;
    }
    if (moves) {
        feed->partition->place.offset = offset;
        feed->table->intake.changed = true;
    }
    feed->doubtful = false; /* compaction has taken the record */
    note_progress(context, feed);
}

static void on_broken(void *context, void *owner, const char *cause)
{
    consumer_feed *feed = owner;
    char *text = base_format("cannot read %s partition %d: %s", feed->partition->topic,
                             feed->partition->place.partition, cause);
    if (!feed->halted) {
        halt(context, feed, text);
    }
    free(text);
}

consumer_receiver consumer_receiver_of(consumer_staff *staff)
{
    return (consumer_receiver){on_record, on_reached, on_broken, staff};
}
