/* The partitions that one table is reading, and how current each is. Confined to the consuming
 * thread. */
#ifndef SERVICE_PARTITION_READER_H
#define SERVICE_PARTITION_READER_H

#include "consumer/offset_listing.h"
#include "table/table.h"

typedef struct {
    table_handle *table;
    table_partition *partition;
    int32_t leader;
    bool started;
    bool backlogged; /* it had far to go when it was attached, and has not arrived yet */
    bool halted;     /* it takes no records, and is to be stopped */
    bool unlisted;   /* Kafka does not list it, so there is nothing to read */
    bool troubled;   /* until it gets past `troubled_at`, or has nothing to read */
    int64_t troubled_at;
    int64_t stopped_ms; /* only an offset listing from after this may start it */

    bool unverified; /* it starts at the last record that was read, which must still be the same */
    consumer_poll_time heard;   /* when it last moved on */
    consumer_topic_id topic_id; /* when it was started */
    consumer_holes holes;

    int64_t begin; /* of the partition, when the partition reader was started */
    int64_t end;   /* of the partition, at the last offset listing */

    /* An end offset, and when it was requested; then, once that is reached, `read_ms`. */
    int64_t target, target_ms, read_ms;
} service_partition_reader;

typedef BASE_ARRAY(service_partition_reader *) service_partition_readers;

/* Adds the partition reader if it is new, starts it if it is stopped, and gives it a target if it
 * has none. A start outside the log is a gap. With `once`, a partition reader that has reached a
 * target is left alone. */
BASE_MUST_USE bool service_readers_attach(service_partition_readers *readers, table_handle *table,
                                          consumer_client *client,
                                          const consumer_partition_info *partition_info,
                                          const consumer_offset_listing *listing, bool once,
                                          base_error *err);

/* Adds the partition reader if it is new, and has it count as read to its end. With `once`, one
 * that has reached a target is left alone, and this gives false. */
bool service_readers_unlist(service_partition_readers *readers, table_handle *table,
                            table_partition *partition, const consumer_offset_listing *listing,
                            bool once);

/* Whether what has come now could be from another log. */
static inline bool service_reader_lost_track(const service_partition_reader *reader,
                                             consumer_poll_time now)
{
    return consumer_log_may_be_reset(reader->heard, now) && !reader->unverified &&
           reader->partition->last.offset >= reader->begin;
}

/* Records that it is the log that was read before. */
void service_reader_confirm(service_partition_reader *reader);

/* True if the partition reader has just reached its target. */
static inline bool service_reader_arrived(service_partition_reader *reader)
{
    if (reader->read_ms == reader->target_ms || reader->unverified ||
        reader->partition->kafka_offset.offset < reader->target) {
        return false;
    }
    reader->read_ms = reader->target_ms;
    reader->backlogged = false;
    return true;
}

/* A broker sends one response at a time however many partitions are asked for, so its backlogs lose
 * nothing by taking turns. A batch then holds more changes to fewer keys, and most of them never
 * reach the disk. `busy` collects the leaders whose turn is taken: note every table's partition
 * readers in it before any take a turn. */
typedef BASE_ARRAY(int32_t) service_leaders;
void service_readers_note_turns(const service_partition_readers *readers, service_leaders *busy);
BASE_MUST_USE bool service_readers_take_turns(service_partition_readers *readers,
                                              consumer_client *client, service_leaders *busy,
                                              base_error *err);

/* When Kafka is back after an outage it may have other logs, so every partition reader must start
 * again. */
void service_readers_halt(service_partition_readers *readers);
bool service_readers_troubled(service_partition_readers *readers);
void service_readers_stop_halted(service_partition_readers *readers, consumer_client *client);
/* Stops and frees them all. */
void service_readers_free(service_partition_readers *readers, consumer_client *client);

/* How many offsets the partition readers have yet to read, as far as the last offset listing
 * knew. */
int64_t service_readers_lag(const service_partition_readers *readers);
/* The time that every partition reader is current to; zero until each has reached a target. */
int64_t service_readers_read_ms(const service_partition_readers *readers);
/* When a partition was last read to its end; zero if it has no partition reader. */
int64_t service_readers_partition_ms(const service_partition_readers *readers,
                                     const table_partition *partition);

#endif
