#include "consumer/probe.h"

#include "base/date.h"
#include "consumer/retention.h"

enum {
    SILENCE_MS_MAX = 5000,
    OFFSETS_AHEAD_MAX = 20000,
    DESCRIBE_EVERY_MS = 60000,
};

/* Steps through a partition, from one offset that is in use to the next. */
typedef struct {
    rd_kafka_topic_t *topic;
    rd_kafka_topic_partition_list_t *position;
    int32_t partition;

    enum {
        NOTHING,
        RECORD,
        MARKER,
        END
    } found;
    int64_t offset, timestamp_ms;
    rd_kafka_resp_err_t failure;
} cursor;

void consumer_probe_close(consumer_probe *probe)
{
    consumer_handle_close(probe->kafka);
    probe->kafka = NULL;
}

void consumer_holes_free(consumer_holes *holes)
{
    free(holes->ahead.items);
}

static bool connect_once(consumer_probe *probe, base_error *err)
{
    static const consumer_property tuned[] = {
        {"receive.message.max.bytes", "300000000"},
        {0},
    };
    static const consumer_property fixed[] = {
        {"isolation.level", "read_uncommitted"},
        {"consume.callback.max.messages", "1"}, /* a marker counts as one */
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "error"},
        {"fetch.wait.max.ms", "1"}, /* the next call queues behind the last fetch */
        {0},
    };
    return probe->kafka || consumer_handle_new(probe->options, rd_kafka_conf_new(), tuned, fixed,
                                               &probe->kafka, err);
}

static void cursor_open(cursor *self, rd_kafka_t *kafka, const char *topic, int32_t partition,
                        int64_t offset)
{
    *self = (cursor){rd_kafka_topic_new(kafka, topic, NULL), rd_kafka_topic_partition_list_new(1),
                     partition, .offset = offset - 1};
    BASE_ASSERT(self->topic);
    rd_kafka_topic_partition_list_add(self->position, topic, partition);
    if (rd_kafka_consume_start(self->topic, partition, offset) != 0) {
        self->failure = rd_kafka_last_error();
    }
}

/* After a failure the probe reconnects, which drops librdkafka's cached metadata of the topic. */
static bool cursor_close(cursor *self, consumer_probe *probe)
{
    rd_kafka_consume_stop(self->topic, self->partition);
    rd_kafka_topic_partition_list_destroy(self->position);
    rd_kafka_topic_destroy(self->topic);
    rd_kafka_poll(probe->kafka, 0);
    if (self->failure) {
        consumer_probe_close(probe);
    }
    return !self->failure;
}

static void on_message(rd_kafka_message_t *message, void *context)
{
    cursor *self = context;
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        self->failure = message->err;
        return;
    }
    self->found = message->err ? END : RECORD;
    self->offset = message->offset;
    self->timestamp_ms = rd_kafka_message_timestamp(message, NULL);
}

/* False if no record, marker or end of partition came. With `wait`, that is a failure. */
static bool cursor_step(cursor *self, rd_kafka_t *kafka, bool wait)
{
    int64_t deadline_ms = base_monotonic_ms() + (wait ? SILENCE_MS_MAX : 0);
    self->found = NOTHING;
    while (!self->found && !self->failure) {
        int left_ms = (int)BASE_MAX(deadline_ms - base_monotonic_ms(), 0);
        if (rd_kafka_consume_callback(self->topic, self->partition, left_ms, on_message, self) <=
                0 &&
            left_ms == 0) {
            self->failure = wait ? RD_KAFKA_RESP_ERR__TIMED_OUT : RD_KAFKA_RESP_ERR_NO_ERROR;
            break;
        }
        if (!self->found && !rd_kafka_position(kafka, self->position) &&
            self->position->elems[0].offset > self->offset + 1) {
            self->found = MARKER;
            self->offset = self->position->elems[0].offset - 1;
        }
    }
    return self->found != NOTHING;
}

/* Notes the holes up to `until`, and those beyond it that have come with the same fetch. */
static bool find_holes(consumer_probe *probe, consumer_holes *holes, int64_t from, int64_t until,
                       base_error *err)
{
    cursor at;
    int64_t next = from;
    bool any_removed = false;
    holes->ahead.count = holes->passed = 0;
    cursor_open(&at, probe->kafka, holes->topic, holes->partition, from);
    while (at.found != END && next < until + OFFSETS_AHEAD_MAX &&
           cursor_step(&at, probe->kafka, next < until)) {
        if (at.offset > next) {
            BASE_PUSH(&holes->ahead, {next, at.offset, true});
            any_removed = true;
        }
        if (at.found == MARKER) {
            BASE_PUSH(&holes->ahead, {at.offset, at.offset + 1, false});
        }
        next = at.offset + (at.found != END);
    }
    holes->only_markers = holes->ahead.count && !any_removed;
    cursor_close(&at, probe);
    return next >= until ||
           BASE_FAIL(
               err, BASE_UNAVAILABLE, "cannot read %s partition %d: %s", holes->topic,
               holes->partition,
               rd_kafka_err2str(at.failure ? at.failure : RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE));
}

/* Whether the cached holes are enough to set *removed. An aborted record is never cached: a
 * committed one looks the same to the probe, and may have been removed since. */
static bool is_known_hole(consumer_holes *holes, int64_t from, int64_t until, bool *removed)
{
    const consumer_hole *ahead = holes->ahead.items;
    while (holes->passed < holes->ahead.count && ahead[holes->passed].until <= from) {
        holes->passed++;
    }
    int64_t markers = 0;
    *removed = false;
    for (size_t i = holes->passed; i < holes->ahead.count && ahead[i].from < until; i++) {
        *removed |= ahead[i].removed;
        markers += !ahead[i].removed;
    }
    return *removed || markers == until - from;
}

/* Each transaction leaves a hole of one offset, and fetching every one would be too slow. Such a
 * hole is taken for a marker if the last fetch found only markers, and the topic is not
 * compacted. */
static bool is_surely_a_marker(const consumer_probe *probe, consumer_holes *holes, int64_t size)
{
    if (size > 1 || !holes->only_markers) {
        return false;
    }
    if (base_monotonic_ms() >= holes->describe_due_ms) {
        holes->uncompacted = consumer_is_uncompacted(probe->kafka, holes->leader, holes->topic);
        holes->describe_due_ms = base_monotonic_ms() + DESCRIBE_EVERY_MS;
    }
    return holes->uncompacted;
}

bool consumer_probe_is_removed(consumer_probe *probe, consumer_holes *holes, int64_t from,
                               int64_t until, bool *removed, base_error *err)
{
    if (!connect_once(probe, err)) {
        return false;
    }
    if (is_known_hole(holes, from, until, removed) ||
        is_surely_a_marker(probe, holes, until - from)) {
        return true;
    }
    bool ok = find_holes(probe, holes, from, until, err);
    /* A marker shows only as a step in librdkafka's position, and one that is missed looks like a
     * removed record. A real removal lasts, so it is believed only if a second fetch agrees. */
    if (ok && holes->ahead.count && !holes->only_markers) {
        ok = find_holes(probe, holes, from, until, err);
    }
    is_known_hole(holes, from, until, removed);
    return ok;
}

bool consumer_probe_finds(consumer_probe *probe, const char *topic, int32_t partition,
                          int64_t offset, int64_t timestamp_ms)
{
    cursor at;
    if (!connect_once(probe, &(base_error){0})) {
        return false;
    }
    cursor_open(&at, probe->kafka, topic, partition, offset);
    cursor_step(&at, probe->kafka, true);
    return cursor_close(&at, probe) && at.found == RECORD && at.offset == offset &&
           at.timestamp_ms == timestamp_ms;
}
