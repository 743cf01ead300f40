#include "consumer/client.h"

#include <stdio.h>

#include "base/map.h"
#include "consumer/fetch_throttle.h"
#include "consumer/handle.h"

enum {
    BATCH_MESSAGES = 128,
    TAKEN_MAX = 50000,
    PREFETCH_RECORDS = 3,
    PREFETCH_BYTES_MAX = 512,
};

typedef struct {
    rd_kafka_topic_t *handle;
    base_bytes name;           /* borrowed from `handle` */
    BASE_ARRAY(void *) owners; /* by partition; NULL unless it is started */
} client_topic;

typedef struct {
    rd_kafka_message_t *message;
    void *owner;
    const client_topic *topic; /* valid only if `owner` is set */
} taken_message;

struct consumer_client {
    rd_kafka_t *kafka;
    rd_kafka_queue_t *queue;
    rd_kafka_queue_t *empty; /* never has messages; a pause waits on it */
    base_map numbers;
    BASE_ARRAY(client_topic *) topics;
    char trouble[512];
    consumer_fetch_throttle throttle;
    consumer_interruptions interruptions;
    int64_t taken_ms;
    consumer_probe probe;
    BASE_ARRAY(taken_message) taken;
};

static void on_error(rd_kafka_t *kafka, int code, const char *reason, void *context)
{
    (void)kafka;
    consumer_client *client = context;
    /* Before 2.6.1, librdkafka sends its SCRAM nonce twice, which Kafka 4 reports as a wrong
     * password. */
    bool old_scram = rd_kafka_version() < 0x02060100 && strstr(reason, "SCRAM");
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        snprintf(client->trouble, sizeof client->trouble, "%.400s%s%s", reason,
                 old_scram ? "; Kafka 4 takes SCRAM only from librdkafka 2.6.1 on, and this is "
                           : "",
                 old_scram ? rd_kafka_version_str() : "");
    }
}

bool consumer_client_open(const config_options *options, bool low_latency, consumer_client **out,
                          base_error *err)
{
    char queued_kib[24];
    snprintf(queued_kib, sizeof queued_kib, "%zu",
             BASE_MIN(options->memory_bytes / 16 / BASE_KIB, 1024 * BASE_KIB));
    /* librdkafka refuses a fetch that is smaller than message.max.bytes. */
    const char *record_bytes = consumer_property_value(options, "message.max.bytes", "0");
    const char *fetch_bytes = strtoll(record_bytes, NULL, 0) > 2000000 ? record_bytes : "2000000";
    const consumer_property tuned[] = {
        {"fetch.wait.max.ms", low_latency ? "10" : "500"},
        /* Large enough to hide the round trip, and small enough for the processor's cache. */
        {"fetch.max.bytes", fetch_bytes},
        {"max.partition.fetch.bytes", "2000000"},
        {"receive.message.max.bytes", "300000000"},
        {"queued.max.messages.kbytes", queued_kib},
        {0},
    };
    /* Correctness rests on these. */
    static const consumer_property fixed[] = {
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "error"},
        {"fetch.error.backoff.ms", "500"}, /* see log_reset.h */
        {0},
    };
    consumer_client *client = base_alloc(1, sizeof *client);
    client->probe.options = options;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    consumer_throttle_install(&client->throttle, conf);
    consumer_interruptions_install(&client->interruptions, conf);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_error_cb(conf, on_error);
    bool ok = consumer_handle_new(options, conf, tuned, fixed, &client->kafka, err);
    if (ok) {
        client->queue = rd_kafka_queue_new(client->kafka);
        client->empty = rd_kafka_queue_new(client->kafka);
    } else {
        free(client);
    }
    *out = ok ? client : NULL;
    return ok;
}

static void release_taken(consumer_client *client)
{
    BASE_EACH (taken, &client->taken) {
        rd_kafka_message_destroy(taken->message);
    }
    client->taken.count = 0;
}

static void stop_partition(client_topic *topic, size_t partition)
{
    if (partition < topic->owners.count && topic->owners.items[partition]) {
        rd_kafka_consume_stop(topic->handle, (int32_t)partition);
        topic->owners.items[partition] = NULL;
    }
}

void consumer_client_close(consumer_client *client)
{
    if (!client) {
        return;
    }
    release_taken(client);
    BASE_EACH (topic, &client->topics) {
        for (size_t i = 0; i < (*topic)->owners.count; i++) {
            stop_partition(*topic, i);
        }
    }
    rd_kafka_queue_destroy(client->queue);
    rd_kafka_queue_destroy(client->empty);
    BASE_EACH (topic, &client->topics) {
        rd_kafka_topic_destroy((*topic)->handle);
        free((*topic)->owners.items);
        free(*topic);
    }
    consumer_probe_close(&client->probe);
    base_map_free(&client->numbers);
    free(client->topics.items);
    free(client->taken.items);
    if (consumer_handle_close(client->kafka)) {
        free(client);
    }
}

static client_topic *find_topic(consumer_client *client, const char *name)
{
    size_t number;
    if (base_map_get(&client->numbers, base_bytes_of(name), &number)) {
        return client->topics.items[number];
    }
    client_topic *topic = base_alloc(1, sizeof *topic);
    topic->handle = rd_kafka_topic_new(client->kafka, name, NULL);
    BASE_ASSERT(topic->handle);
    topic->name = base_bytes_of(rd_kafka_topic_name(topic->handle));
    base_map_put(&client->numbers, base_bytes_of(name), client->topics.count);
    return *BASE_PUSH(&client->topics, topic);
}

bool consumer_client_start(consumer_client *client, const char *name, int32_t partition,
                           int64_t offset, void *owner, base_error *err)
{
    client_topic *topic = find_topic(client, name);
    while (topic->owners.count <= (size_t)partition) {
        BASE_PUSH(&topic->owners, NULL);
    }
    if (rd_kafka_consume_start_queue(topic->handle, partition, offset, client->queue) != 0) {
        return BASE_FAIL(err, BASE_UNAVAILABLE, "cannot read %s partition %d: %s", name, partition,
                         rd_kafka_err2str(rd_kafka_last_error()));
    }
    topic->owners.items[partition] = owner;
    return true;
}

void consumer_client_stop(consumer_client *client, const char *topic, int32_t partition)
{
    stop_partition(find_topic(client, topic), (size_t)partition);
}

static bool find_header(void *message, const char *name, base_bytes *value)
{
    rd_kafka_headers_t *headers;
    return rd_kafka_message_headers(message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR &&
           rd_kafka_header_get_last(headers, name, (const void **)&value->data, &value->size) ==
               RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void list_headers(void *message, base_buffer *out)
{
    rd_kafka_headers_t *headers;
    if (rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return;
    }
    const char *name;
    base_bytes value;
    for (size_t i = 0;
         !rd_kafka_header_get_all(headers, i, &name, (const void **)&value.data, &value.size);
         i++) {
        base_buffer_sized(out, base_bytes_of(name));
        base_buffer_sized(out, value);
    }
}

/* NULL if the message's partition is stopped. *topic caches the previous message's topic. */
static void *owner_of(consumer_client *client, const rd_kafka_message_t *message,
                      const client_topic **topic)
{
    if (!message->rkt) {
        return NULL;
    }
    if (!*topic || (*topic)->handle != message->rkt) {
        *topic = find_topic(client, rd_kafka_topic_name(message->rkt));
    }
    size_t partition = (size_t)message->partition;
    return partition < (*topic)->owners.count ? (*topic)->owners.items[partition] : NULL;
}

/* rd_kafka_consume_batch_queue would wait for a full batch, so the first message is awaited
 * alone. */
consumer_poll_batch consumer_client_take(consumer_client *client, int wait_ms)
{
    consumer_poll_batch poll_batch = {0};
    const client_topic *topic = NULL;
    rd_kafka_message_t *batch[BATCH_MESSAGES];
    batch[0] = rd_kafka_consume_queue(client->queue, wait_ms);
    release_taken(client); /* after the wait, when parsing is over: see fetch_throttle.h */
    for (ssize_t count = batch[0] != NULL; count > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            void *owner = owner_of(client, batch[i], &topic);
            BASE_PUSH(&client->taken, {batch[i], owner, topic});
            poll_batch.bytes += batch[i]->len;
        }
        poll_batch.count = client->taken.count;
        count = poll_batch.count < TAKEN_MAX
                    ? rd_kafka_consume_batch_queue(client->queue, 0, batch, BASE_COUNT(batch))
                    : 0;
    }
    poll_batch.poll_time = consumer_interruptions_now(&client->interruptions);
    client->taken_ms = poll_batch.poll_time.ms;
    consumer_throttle_release(&client->throttle);
    rd_kafka_poll(client->kafka, 0);
    return poll_batch;
}

/* librdkafka's thread wrote the payload on another core, so it is not in this core's cache. */
static void prefetch(const consumer_client *client, size_t index)
{
    const rd_kafka_message_t *message =
        client->taken.items[BASE_MIN(index, client->taken.count - 1)].message;
    for (size_t at = 0; at < BASE_MIN(message->len, PREFETCH_BYTES_MAX); at += 64) {
        __builtin_prefetch((const char *)message->payload + at);
    }
}

void *consumer_client_peek(const consumer_client *client, size_t index, consumer_record *record)
{
    const taken_message *taken = &client->taken.items[index];
    rd_kafka_message_t *message = taken->message;
    if (message->err || !taken->owner) {
        return NULL;
    }
    prefetch(client, index + PREFETCH_RECORDS);
    *record = (consumer_record){{{message->key, message->key_len},
                                 {message->payload, message->len},
                                 rd_kafka_message_timestamp(message, NULL),
                                 {find_header, message},
                                 taken->topic->name,
                                 client->taken_ms},
                                message->offset,
                                list_headers};
    return taken->owner;
}

void consumer_client_deliver(const consumer_client *client, size_t index,
                             const schema_events *decoded, const consumer_receiver *receiver)
{
    const taken_message *taken = &client->taken.items[index];
    consumer_record record;
    if (consumer_client_peek(client, index, &record)) {
        record.decoded = decoded;
        receiver->record(receiver->context, taken->owner, &record);
    } else if (taken->owner && taken->message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        receiver->reached(receiver->context, taken->owner, taken->message->offset);
    } else if (taken->owner) {
        receiver->broken(receiver->context, taken->owner, taken->message->err,
                         rd_kafka_message_errstr(taken->message));
    }
}

void consumer_client_poll(consumer_client *client, int wait_ms, const consumer_receiver *receiver)
{
    size_t count = consumer_client_take(client, wait_ms).count;
    for (size_t i = 0; i < count; i++) {
        consumer_client_deliver(client, i, NULL, receiver);
    }
}

void consumer_client_pause(consumer_client *client, int wait_ms)
{
    rd_kafka_consume_queue(client->empty, wait_ms);
    rd_kafka_poll(client->kafka, 0);
}

const char *consumer_client_trouble(const consumer_client *client)
{
    return client->trouble;
}

consumer_probe *consumer_client_probe(consumer_client *client)
{
    return &client->probe;
}

void consumer_client_wake(void *client)
{
    rd_kafka_queue_yield(((consumer_client *)client)->queue);
    rd_kafka_queue_yield(((consumer_client *)client)->empty);
}

rd_kafka_t *consumer_client_handle(const consumer_client *client)
{
    return client->kafka;
}
