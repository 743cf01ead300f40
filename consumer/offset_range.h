/* Reads given ranges of offsets, for the commands that do not follow a topic as the service does.
 * What to do about a failure is left to the caller. Confined to the client's thread. */
#ifndef CONSUMER_OFFSET_RANGE_H
#define CONSUMER_OFFSET_RANGE_H

#include "consumer/client.h"
#include "consumer/offset_listing.h"

enum {
    CONSUMER_TURN_MS = 100 /* a wait that suits a command */
};

typedef struct {
    const consumer_partition_info *partition_info; /* borrowed */
    int64_t from, until; /* offsets; `from` moves on as records are taken */
    void *owner;
    bool is_optional, is_denied; /* a lack of the right to read it only ends it; and has */
    bool started;
    bool broken; /* in the last turn */
} consumer_offset_range;

/* Up to `count` offsets at the start of a partition or, with `newest`, those at its end that the
 * former leave out. */
consumer_offset_range consumer_range_at_end(const consumer_partition_info *partition_info,
                                            int64_t count, bool newest);

static inline bool consumer_range_is_empty(const consumer_offset_range *range)
{
    return range->from >= range->until;
}

/* Says that its partition cannot be read, as BASE_UNAVAILABLE. */
void consumer_range_fail(const consumer_offset_range *range, const char *cause, base_error *err);

/* Zero it, then set the first group of fields. A partition may have one offset range. */
typedef struct {
    consumer_client *client; /* borrowed */
    /* The last record may lie beyond `until`, where compaction has left a gap. */
    bool (*take)(void *context, const consumer_offset_range *range, const consumer_record *record,
                 base_error *err);
    void *context;
    BASE_ARRAY(consumer_offset_range) ranges;

    uint64_t passed; /* offsets */
    bool failed;     /* in the last turn, with `err` */
    base_error err;
} consumer_range_reader;

/* The first offset range that has offsets left, or NULL. */
const consumer_offset_range *consumer_range_reader_left(const consumer_range_reader *range_reader);

/* Reads what has arrived, or waits for it. A partition that Kafka cannot serve is BASE_UNAVAILABLE
 * and breaks its offset range, and a failure of `take` breaks them all. The next turn goes on where
 * they stopped. */
BASE_MUST_USE bool consumer_range_reader_turn(consumer_range_reader *range_reader, int wait_ms,
                                              base_error *err);

/* Stops and forgets the offset ranges. Others may then be added. */
void consumer_range_reader_clear(consumer_range_reader *range_reader);

#endif
