#include "consumer/service/feed.h"

#include "consumer/table/gap.h"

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

/* Starts the feed now, or leaves it to wait for its turn. */
static bool prepare(consumer_feed *feed, consumer_client *client, const consumer_extent *extent,
                    base_error *err)
{
    enum {
        BACKLOG_RECORDS = 100000
    };
    consumer_partition *partition = feed->partition;
    if (partition->place.offset < extent->begin || partition->place.offset > extent->end) {
        consumer_gap_note(&feed->table->intake, partition, extent->begin);
    }
    feed->begin = extent->begin;
    feed->doubtful = partition->last.offset >= extent->begin;
    feed->target_ms = feed->read_ms = 0;
    feed->leader = extent->leader;
    feed->backlogged = extent->end - partition->place.offset > BACKLOG_RECORDS;
    return feed->backlogged || start(feed, client, err);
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
    consumer_feed *feed = find_feed(feeds, partition);
    if (!feed) {
        feed = *BASE_PUSH(feeds, base_alloc(1, sizeof *feed));
        *feed = (consumer_feed){table, partition};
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
