/* The sort key of a change, called its stamp: its time, its position in the database's log and its
 * Kafka offset. Pure.
 *
 *     clock  position (3)  topic  partition  offset      numbers that sort as bytes
 *     flags  transaction (4)  generation  server  sent   the tail
 *
 * base_bytes_compare orders stamps by time, which is the only order between two origins.
 * state/chain/order.h orders those of one origin by its log. The stamps of imports and of format 1
 * of the state have no tail, and are ordered by their bytes alone. */
#ifndef STATE_CHAIN_STAMP_H
#define STATE_CHAIN_STAMP_H

#include <jansson.h>

#include "schema/event.h"
#include "schema/key.h"

typedef struct {
    /* The change's time, or that of an earlier change in its partition if that is higher. */
    int64_t clock_us;
    schema_position position;
} state_log_point;

typedef struct {
    uint32_t topic; /* a hash of its name */
    int32_t partition;
    int64_t offset;
} state_kafka_offset;

static inline bool state_same_partition(state_kafka_offset a, state_kafka_offset b)
{
    return a.topic == b.topic && a.partition == b.partition;
}

enum {
    /* A stamp with a tail has one of these two. */
    STATE_STAMP_IN_ORDER = 1,     /* it is newer than all that its partition had before */
    STATE_STAMP_OUT_OF_ORDER = 2, /* it was delivered again, or late */

    STATE_STAMP_IN_LOG = 4,       /* its position compares with those of other partitions */
    STATE_STAMP_ROWS_RESTART = 8, /* see schema_log_entry */
    STATE_STAMP_READ = 16,        /* read by a snapshot, incremental or not */
    STATE_STAMP_SNAPSHOT = 32,    /* read by a snapshot that is not incremental */
};

typedef struct {
    state_log_point point;
    state_kafka_offset kafka_offset;
    uint8_t flags;        /* zero if there is no tail */
    uint32_t transaction; /* zero if it is not known */
    uint32_t generation;  /* how often the partition's offsets have started again */
    uint32_t server_id;
    int64_t sent_us; /* the connector's time; only with STATE_STAMP_ROWS_RESTART */
} state_stamp_fields;

typedef struct {
    uint8_t size;
    uint8_t data[8 * SCHEMA_ORDERED_MAX];
} state_stamp;

static inline base_bytes state_stamp_bytes(const state_stamp *stamp)
{
    return (base_bytes){stamp->data, stamp->size};
}

uint32_t state_topic_hash(const char *name);
int state_log_point_compare(const state_log_point *a, const state_log_point *b);

void state_stamp_make(const state_stamp_fields *fields, state_stamp *stamp);
state_stamp_fields state_stamp_read(base_bytes stamp);
state_log_point state_stamp_log_point(base_bytes stamp);

/* The part of a stamp that orders the changes of one partition, and is quick to decode. */
typedef struct {
    uint64_t partition; /* the topic's hash in the high half */
    uint32_t generation, transaction;
    int64_t offset;
    uint8_t flags;
} state_partition_order;

state_partition_order state_stamp_order(base_bytes stamp);

static inline state_partition_order state_fields_order(const state_stamp_fields *fields)
{
    return (state_partition_order){
        (uint64_t)fields->kafka_offset.topic << 32 | (uint32_t)fields->kafka_offset.partition,
        fields->generation, fields->transaction, fields->kafka_offset.offset, fields->flags};
}

/* Whether the offsets of two changes can be compared. */
static inline bool state_same_offsets(const state_partition_order *a,
                                      const state_partition_order *b)
{
    return a->partition == b->partition && a->generation == b->generation;
}

static inline bool state_same_transaction(const state_partition_order *a,
                                          const state_partition_order *b)
{
    return a->transaction && a->transaction == b->transaction;
}

/* Whether two stamps of DDL are of one statement, which may have been delivered twice. */
bool state_same_statement(base_bytes a, base_bytes b);

/* The stamp of imported rows: one microsecond before their as-of time, then the import's number.
 * With `cuts`, the stamp just below that, at which a full import closes every key. */
state_stamp state_import_stamp(int64_t as_of_ms, uint32_t number, bool cuts);
uint32_t state_import_number(base_bytes stamp);

json_t *state_stamp_save(const state_stamp *stamp);
BASE_MUST_USE bool state_stamp_load(const json_t *hex, state_stamp *stamp);
json_t *state_log_point_save(const state_log_point *point);
BASE_MUST_USE bool state_log_point_load(const json_t *saved, state_log_point *point);

#endif
