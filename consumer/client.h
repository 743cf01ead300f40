/* A librdkafka consumer that merges the records of the started partitions into one queue. It joins
 * no consumer group: the offsets to read from are kept in each table's state. Confined to one
 * thread, except where a function says otherwise. */
#ifndef CONSUMER_CLIENT_H
#define CONSUMER_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "consumer/log_reset.h"
#include "consumer/probe.h"

typedef struct consumer_client consumer_client;

typedef struct {
    schema_record content;
    int64_t offset;
    /* Appends each header's name and value, length-prefixed. Pass it `content.headers.context`. */
    void (*list_headers)(void *context, base_buffer *out);
    const schema_events *decoded; /* NULL unless another thread has decoded the record */
} consumer_record;

/* A poll's callbacks. `owner` is the pointer that was given to consumer_client_start. No callback
 * may start or stop a partition. */
typedef struct {
    void (*record)(void *context, void *owner, const consumer_record *record);
    /* End of the partition: every record before `offset` has been delivered. */
    void (*reached)(void *context, void *owner, int64_t offset);
    /* A fetch error. The partition must be stopped, and may be started again. */
    void (*broken)(void *context, void *owner, rd_kafka_resp_err_t code, const char *cause);
    void *context;
} consumer_receiver;

/* A `low_latency` client answers quickly rather than idling cheaply. The caller owns *out, which is
 * NULL on failure. A property that librdkafka refuses is BASE_USAGE. */
BASE_MUST_USE bool consumer_client_open(const config_options *options, bool low_latency,
                                        consumer_client **out, base_error *err);
/* Accepts NULL. Stops every partition. */
void consumer_client_close(consumer_client *client);

BASE_MUST_USE bool consumer_client_start(consumer_client *client, const char *topic,
                                         int32_t partition, int64_t offset, void *owner,
                                         base_error *err);
void consumer_client_stop(consumer_client *client, const char *topic, int32_t partition);

/* Delivers what has arrived, or waits up to `wait_ms` for something to. */
void consumer_client_poll(consumer_client *client, int wait_ms, const consumer_receiver *receiver);

/* Replaces a poll while there is no memory for records: it waits like a poll, but takes no records.
 * Every partition stops fetching once librdkafka's queue is full, and nothing fetched is thrown
 * away. */
void consumer_client_pause(consumer_client *client, int wait_ms);

/* A poll in two parts: take the messages, then deliver each in order. */
typedef struct {
    size_t count, bytes;
    consumer_poll_time poll_time;
} consumer_poll_batch;
consumer_poll_batch consumer_client_take(consumer_client *client, int wait_ms);
void consumer_client_deliver(const consumer_client *client, size_t index,
                             const schema_events *decoded, const consumer_receiver *receiver);
/* If the taken message at `index` is a record, fills in *record and returns its partition's owner;
 * else NULL. Any thread may call it, for a message that no other thread is using. */
void *consumer_client_peek(const consumer_client *client, size_t index, consumer_record *record);

/* librdkafka's latest error message about a broker, or "". */
const char *consumer_client_trouble(const consumer_client *client);

/* The client owns the probe. A receiver's callbacks may use it. */
consumer_probe *consumer_client_probe(consumer_client *client);

/* Any thread may call these two. The first interrupts a poll or a pause that is waiting. */
void consumer_client_wake(void *client);
rd_kafka_t *consumer_client_handle(const consumer_client *client);

#endif
