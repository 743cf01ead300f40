#include "service/receiver.h"

#include "table/gap.h"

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

/* To start a backlog again would throw away what has been fetched, so the probe looks instead. */
static bool is_on_track(const consumer_staff *staff, const consumer_feed *feed)
{
    const consumer_partition *partition = feed->partition;
    return !consumer_feed_lost_track(feed, staff->polled) ||
           (feed->backlogged &&
            consumer_probe_finds(consumer_client_probe(staff->estate.client), partition->topic,
                                 partition->place.partition, partition->last.offset,
                                 partition->last.timestamp_ms));
}

/* False if the feed is halted, as it is from now on if it has lost track of its log. */
static bool follow(consumer_staff *staff, consumer_feed *feed)
{
    if (!feed->halted && !is_on_track(staff, feed)) {
        feed->halted = staff->stirred = true;
    }
    feed->heard = staff->polled;
    return !feed->halted;
}

/* Halts the feed if that cannot be found out. */
static bool is_removed(consumer_staff *staff, consumer_feed *feed, int64_t from, int64_t until)
{
    bool removed = false;
    base_error err;
    if (!consumer_probe_is_removed(consumer_client_probe(staff->estate.client), &feed->holes, from,
                                   until, &removed, &err)) {
        halt(staff, feed, err.message);
    }
    return removed && !feed->halted;
}

/* Ends a feed's doubt, one way or the other. */
static void settle(consumer_staff *staff, consumer_feed *feed, bool is_same_log)
{
    if (is_same_log) {
        consumer_feed_confirm(feed);
    } else if (!feed->halted) {
        consumer_gap_remade(&feed->table->intake, feed->partition, feed->begin);
        feed->halted = staff->stirred = true;
    }
}

/* A record from before the next offset must be the one that was read last. */
static void recognise(consumer_staff *staff, consumer_feed *feed, const consumer_record *record)
{
    const consumer_landmark *last = &feed->partition->last;
    settle(staff, feed,
           record->offset == last->offset && record->content.timestamp_ms == last->timestamp_ms);
    if (!feed->halted) {
        note_progress(staff, feed);
    }
}

/* Moves on to `offset`, before which nothing more is delivered. False if the feed is halted. */
static bool pass_hole(consumer_staff *staff, consumer_feed *feed, int64_t offset)
{
    consumer_partition *partition = feed->partition;
    if (feed->doubtful) {
        /* The last record that was read has not come again. Only compaction excuses that. */
        settle(staff, feed,
               !consumer_topic_ids_differ(&partition->topic_id, &feed->topic_id) &&
                   is_removed(staff, feed, partition->last.offset, partition->last.offset + 1));
    }
    if (feed->halted || offset <= partition->place.offset) {
        return !feed->halted;
    }
    if (is_removed(staff, feed, partition->place.offset, offset)) {
        consumer_gap_compacted(&feed->table->intake, partition, offset);
        staff->stirred = true;
    }
    if (!feed->halted) {
        partition->place.offset = offset;
        feed->table->intake.changed = true;
    }
    return !feed->halted;
}

static void on_record(void *context, void *owner, const consumer_record *record)
{
    consumer_staff *staff = context;
    consumer_feed *feed = owner;
    int64_t expected = feed->partition->place.offset;
    base_error err;
    if (!follow(staff, feed)) {
        return;
    }
    if (record->offset < expected) {
        recognise(staff, feed, record);
        return;
    }
    if ((record->offset > expected || feed->doubtful) && !pass_hole(staff, feed, record->offset)) {
        return;
    }
    if (!consumer_intake_take(&feed->table->intake, feed->partition, record, &err)) {
        halt(staff, feed, err.message);
        return;
    }
    note_progress(staff, feed);
    staff->unweighed = true;
}

static void on_reached(void *context, void *owner, int64_t offset)
{
    consumer_feed *feed = owner;
    bool moves = offset > feed->partition->place.offset;
    if ((moves ? follow(context, feed) : !feed->halted) && pass_hole(context, feed, offset)) {
        note_progress(context, feed);
    }
}

static void on_broken(void *context, void *owner, rd_kafka_resp_err_t code, const char *cause)
{
    (void)code;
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
