/* The partitions that one table is reading, and how current each is. Confined to the consuming
 * thread. */
#ifndef SERVICE_PARTITION_READER_H
#define SERVICE_PARTITION_READER_H

#include "consumer/offset_listing.h"
#include "table/table.h"

typedef struct {
    consumer_table *table;
    consumer_partition *partition;
    int32_t leader;
    bool started;
    bool backlogged; /* it had far to go when it was attached, and has not arrived yet */
    bool halted;     /* it takes no records, and is to be stopped */
    bool unlisted;   /* Kafka does not list it, so there is nothing to read */
    bool troubled;   /* until it gets past `troubled_at`, or has nothing to read */
    int64_t troubled_at;
    int64_t stopped_ms; /* only a survey from after this may start it */

    bool doubtful; /* it starts at the last record that was read, which must still be the same */
    consumer_moment heard;      /* when it last moved on */
    consumer_topic_id topic_id; /* when it was started */
    consumer_holes holes;

    int64_t begin; /* of the partition, when the feed was started */
    int64_t end;   /* of the partition, at the last survey */

    /* An end offset, and when it was requested; then, once that is reached, `read_ms`. */
    int64_t target, target_ms, read_ms;
} consumer_feed;

typedef BASE_ARRAY(consumer_feed *) consumer_feeds;

/* Adds the feed if it is new, starts it if it is stopped, and gives it a target if it has none. A
 * start outside the log is a gap. With `once`, a feed that has reached a target is left alone. */
BASE_MUST_USE bool consumer_feeds_attach(consumer_feeds *feeds, consumer_table *table,
                                         consumer_client *client, const consumer_extent *extent,
                                         const consumer_survey *survey, bool once, base_error *err);

/* Adds the feed if it is new, and has it count as read to its end. With `once`, one that has
 * reached a target is left alone, and this gives false. */
bool consumer_feeds_unlist(consumer_feeds *feeds, consumer_table *table,
                           consumer_partition *partition, const consumer_survey *survey, bool once);

/* Whether what has come now could be from another log. */
static inline bool consumer_feed_lost_track(const consumer_feed *feed, consumer_moment now)
{
    return consumer_lapsed(feed->heard, now) && !feed->doubtful &&
           feed->partition->last.offset >= feed->begin;
}

/* Ends the doubt: it is the log that was read before. */
void consumer_feed_confirm(consumer_feed *feed);

/* True if the feed has just reached its target. */
static inline bool consumer_feed_arrived(consumer_feed *feed)
{
    if (feed->read_ms == feed->target_ms || feed->doubtful ||
        feed->partition->place.offset < feed->target) {
        return false;
    }
    feed->read_ms = feed->target_ms;
    feed->backlogged = false;
    return true;
}

/* A broker sends one response at a time however many partitions are asked for, so its backlogs
 * lose nothing by taking turns. A batch then holds more changes to fewer keys, and most of them
 * never reach the disk. `busy` collects the leaders whose turn is taken: note every table's feeds
 * in it before any take a turn. */
typedef BASE_ARRAY(int32_t) consumer_leaders;
void consumer_feeds_note_turns(const consumer_feeds *feeds, consumer_leaders *busy);
BASE_MUST_USE bool consumer_feeds_take_turns(consumer_feeds *feeds, consumer_client *client,
                                             consumer_leaders *busy, base_error *err);

/* When Kafka is back after an outage it may have other logs, so every feed must start again. */
void consumer_feeds_halt(consumer_feeds *feeds);
bool consumer_feeds_troubled(consumer_feeds *feeds);
void consumer_feeds_stop_halted(consumer_feeds *feeds, consumer_client *client);
/* Stops and frees them all. */
void consumer_feeds_free(consumer_feeds *feeds, consumer_client *client);

/* How many offsets the feeds have yet to read, as far as the last survey knew. */
int64_t consumer_feeds_lag(const consumer_feeds *feeds);
/* The time that every feed is current to; zero until each has reached a target. */
int64_t consumer_feeds_read_ms(const consumer_feeds *feeds);
/* When a partition was last read to its end; zero if it has no feed. */
int64_t consumer_feeds_partition_ms(const consumer_feeds *feeds,
                                    const consumer_partition *partition);

#endif
