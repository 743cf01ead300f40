#include "service/partition_reader.h"

#include "table/gap.h"

static consumer_feed *find_feed(const consumer_feeds *feeds, const consumer_partition *partition)
{
    BASE_EACH (feed, feeds) {
        if ((*feed)->partition == partition) {
            return *feed;
        }
    }
    return NULL;
}

static bool start(consumer_feed *feed, consumer_client *client, base_error *err)
{
    const consumer_partition *partition = feed->partition;
    feed->started = consumer_client_start(
        client, partition->topic, partition->place.partition,
        feed->doubtful ? partition->last.offset : partition->place.offset, feed, err);
    return feed->started;
}

static consumer_feed *need_feed(consumer_feeds *feeds, consumer_table *table,
                                consumer_partition *partition)
{
    consumer_feed *feed = find_feed(feeds, partition);
    if (!feed) {
        feed = *BASE_PUSH(feeds, base_alloc(1, sizeof *feed));
        *feed = (consumer_feed){table, partition};
    }
    return feed;
}

void consumer_feed_confirm(consumer_feed *feed)
{
    feed->table->intake.changed |= strcmp(feed->partition->topic_id.text, feed->topic_id.text) != 0;
    feed->partition->topic_id = feed->topic_id;
    feed->partition->remade_gap = 0;
    feed->doubtful = false;
}

/* Another id proves nothing while the last record that was read can be compared: a mirror of the
 * topic may have taken its place. */
static void check_offset(consumer_intake *intake, consumer_partition *partition,
                         const consumer_extent *extent)
{
    int64_t offset = partition->place.offset;
    bool replaced = consumer_topic_ids_differ(&partition->topic_id, &extent->topic_id) &&
                    offset > 0 && partition->last.offset < extent->begin;
    if (offset > extent->end || replaced) {
        consumer_gap_remade(intake, partition, extent->begin);
    } else if (offset < extent->begin) {
        consumer_gap_expired(intake, partition, extent->begin);
    }
}

/* Starts the feed now, or leaves it to wait for its turn. */
static bool prepare(consumer_feed *feed, consumer_client *client, const consumer_extent *extent,
                    base_error *err)
{
    enum {
        BACKLOG_RECORDS = 100000
    };
    consumer_partition *partition = feed->partition;
    check_offset(&feed->table->intake, partition, extent);
    consumer_holes_free(&feed->holes);
    feed->holes = (consumer_holes){partition->topic, extent->partition, extent->leader};
    feed->topic_id = extent->topic_id;
    feed->begin = extent->begin;
    feed->doubtful = partition->last.offset >= extent->begin;
    if (!feed->doubtful) {
        consumer_feed_confirm(feed);
    }
    feed->target_ms = feed->read_ms = 0;
    feed->leader = extent->leader;
    feed->backlogged = extent->end - partition->place.offset > BACKLOG_RECORDS;
    return feed->backlogged || start(feed, client, err);
}

/* Halts a started feed whose topic was made anew, or may have been. It may have read on into the
 * new log, so then neither its last record nor its last date tells anything. */
static void check_topic(consumer_feed *feed, const consumer_extent *extent)
{
    consumer_intake *intake = &feed->table->intake;
    consumer_partition *partition = feed->partition;
    bool replaced = consumer_topic_ids_differ(&feed->topic_id, &extent->topic_id);
    feed->halted = replaced || (partition->remade_gap && !feed->doubtful);
    if (replaced && partition->place.offset > 0) {
        consumer_gap_remade(intake, partition, extent->begin);
        state_gap *gap = &intake->roster.gaps.items[partition->open_gap - 1];
        gap->from = BASE_MIN(gap->from, intake->published + 1);
    }
}

void consumer_feeds_note_turns(const consumer_feeds *feeds, consumer_leaders *busy)
{
    BASE_EACH (feed, feeds) {
        if ((*feed)->backlogged && (*feed)->started) {
            BASE_PUSH(busy, (*feed)->leader);
        }
    }
}

bool consumer_feeds_take_turns(consumer_feeds *feeds, consumer_client *client,
                               consumer_leaders *busy, base_error *err)
{
    BASE_EACH (feed, feeds) {
        bool due = (*feed)->backlogged && !(*feed)->started && !(*feed)->halted;
        BASE_EACH (leader, busy) {
            due &= *leader != (*feed)->leader;
        }
        if (due && !start(*feed, client, err)) {
            return false;
        }
        if (due) {
            BASE_PUSH(busy, (*feed)->leader);
        }
    }
    return true;
}

bool consumer_feeds_attach(consumer_feeds *feeds, consumer_table *table, consumer_client *client,
                           const consumer_extent *extent, const consumer_survey *survey, bool once,
                           base_error *err)
{
    consumer_partition *partition =
        consumer_intake_partition(&table->intake, extent->topic, extent->partition);
    consumer_feed *feed = need_feed(feeds, table, partition);
    if (feed->unlisted) {
        feed->unlisted = false;
        feed->target_ms = feed->read_ms = 0;
    }
    feed->end = extent->end < 0 ? feed->end : extent->end;
    if (once && feed->read_ms) {
        return true;
    }
    if (extent->begin < 0 || extent->end < 0) {
        feed->troubled = true;
        feed->troubled_at = partition->place.offset;
        return BASE_FAIL(err, BASE_UNAVAILABLE, "%s partition %d has no leader that answers",
                         extent->topic, extent->partition);
    }
    if (feed->started && !feed->halted) {
        check_topic(feed, extent);
    }
    if (feed->halted || survey->begun_ms <= feed->stopped_ms) {
        return true;
    }
    if (!feed->started && !prepare(feed, client, extent, err)) {
        return false;
    }
    if (feed->read_ms == feed->target_ms) {
        feed->target = extent->end;
        feed->target_ms = survey->requested_ms;
        feed->halted = consumer_feed_arrived(feed) && once;
    }
    feed->troubled &= feed->read_ms != feed->target_ms;
    return true;
}

bool consumer_feeds_unlist(consumer_feeds *feeds, consumer_table *table,
                           consumer_partition *partition, const consumer_survey *survey, bool once)
{
    consumer_feed *feed = need_feed(feeds, table, partition);
    if (once && feed->read_ms && !feed->unlisted) {
        return false;
    }
    feed->unlisted = true;
    feed->halted = feed->started;
    feed->troubled = feed->backlogged = false;
    feed->end = 0;
    feed->read_ms = feed->target_ms = survey->requested_ms;
    return true;
}

void consumer_feeds_halt(consumer_feeds *feeds)
{
    BASE_EACH (feed, feeds) {
        (*feed)->halted = true;
    }
}

bool consumer_feeds_troubled(consumer_feeds *feeds)
{
    bool any = false;
    BASE_EACH (feed, feeds) {
        (*feed)->troubled &= (*feed)->partition->place.offset == (*feed)->troubled_at;
        any |= (*feed)->troubled && ((*feed)->started || !(*feed)->backlogged);
    }
    return any;
}

static void stop(consumer_feed *feed, consumer_client *client)
{
    if (feed->started) {
        consumer_client_stop(client, feed->partition->topic, feed->partition->place.partition);
    }
    feed->started = feed->halted = feed->backlogged = false;
    feed->stopped_ms = base_steady_ms();
}

void consumer_feeds_stop_halted(consumer_feeds *feeds, consumer_client *client)
{
    BASE_EACH (feed, feeds) {
        if ((*feed)->halted) {
            stop(*feed, client);
        }
    }
}

void consumer_feeds_free(consumer_feeds *feeds, consumer_client *client)
{
    BASE_EACH (feed, feeds) {
        stop(*feed, client);
        consumer_holes_free(&(*feed)->holes);
        free(*feed);
    }
    free(feeds->items);
    *feeds = (consumer_feeds){0};
}

int64_t consumer_feeds_lag(const consumer_feeds *feeds)
{
    int64_t lag = 0;
    BASE_EACH (feed, feeds) {
        lag += BASE_MAX((*feed)->end - (*feed)->partition->place.offset, 0);
    }
    return lag;
}

int64_t consumer_feeds_read_ms(const consumer_feeds *feeds)
{
    int64_t oldest = INT64_MAX;
    BASE_EACH (feed, feeds) {
        oldest = BASE_MIN(oldest, (*feed)->read_ms);
    }
    return oldest;
}

int64_t consumer_feeds_partition_ms(const consumer_feeds *feeds,
                                    const consumer_partition *partition)
{
    const consumer_feed *feed = find_feed(feeds, partition);
    return feed ? feed->read_ms : 0;
}
