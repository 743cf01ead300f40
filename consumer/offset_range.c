#include "consumer/offset_range.h"

consumer_stretch consumer_stretch_at_end(const consumer_extent *extent, int64_t count, bool newest)
{
    int64_t oldest_end = BASE_MIN(extent->begin + count, extent->end);
    return newest
               ? (consumer_stretch){extent, BASE_MAX(extent->end - count, oldest_end), extent->end}
               : (consumer_stretch){extent, extent->begin, oldest_end};
}

void consumer_stretch_blame(const consumer_stretch *stretch, const char *cause, base_error *err)
{
    base_error_set(err, BASE_UNAVAILABLE, "cannot read %s partition %d: %s", stretch->extent->topic,
                   stretch->extent->partition, cause);
}

const consumer_stretch *consumer_reading_left(const consumer_reading *reading)
{
    BASE_EACH (stretch, &reading->stretches) {
        if (!consumer_stretch_is_empty(stretch)) {
            return stretch;
        }
    }
    return NULL;
}

static bool is_wanted(const consumer_stretch *stretch)
{
    return !stretch->broken && !consumer_stretch_is_empty(stretch);
}

static void on_reached(void *context, void *owner, int64_t offset)
{
    consumer_reading *reading = context;
    consumer_stretch *stretch = owner;
    if (is_wanted(stretch) && offset > stretch->from) {
        reading->passed += (uint64_t)(BASE_MIN(offset, stretch->until) - stretch->from);
        stretch->from = offset;
    }
}

static void on_record(void *context, void *owner, const consumer_record *record)
{
    consumer_reading *reading = context;
    base_error err;
    if (is_wanted(owner) && !reading->take(reading->context, owner, record, &err)) {
        reading->failed = true;
        reading->err = err;
        BASE_EACH (stretch, &reading->stretches) {
            stretch->broken = true;
        }
    }
    on_reached(context, owner, record->offset + 1);
}

static void on_broken(void *context, void *owner, rd_kafka_resp_err_t code, const char *cause)
{
    consumer_reading *reading = context;
    consumer_stretch *stretch = owner;
    if (stretch->is_optional && code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        stretch->is_denied = true;
        stretch->until = stretch->from;
    }
    if (is_wanted(stretch)) {
        stretch->broken = true;
        if (!reading->failed) {
            consumer_stretch_blame(stretch, cause, &reading->err);
        }
        reading->failed = true;
    }
}

static void start(consumer_reading *reading, consumer_stretch *stretch)
{
    stretch->started =
        consumer_client_start(reading->client, stretch->extent->topic, stretch->extent->partition,
                              stretch->from, stretch, &reading->err);
    stretch->broken = !stretch->started;
    reading->failed |= stretch->broken;
}

static void stop(const consumer_reading *reading, consumer_stretch *stretch)
{
    if (stretch->started) {
        consumer_client_stop(reading->client, stretch->extent->topic, stretch->extent->partition);
    }
    stretch->started = false;
}

bool consumer_reading_turn(consumer_reading *reading, int wait_ms, base_error *err)
{
    reading->failed = false;
    BASE_EACH (stretch, &reading->stretches) {
        stretch->broken = false;
        if (!stretch->started && is_wanted(stretch)) {
            start(reading, stretch);
        }
    }
    consumer_client_poll(reading->client, wait_ms,
                         &(consumer_receiver){on_record, on_reached, on_broken, reading});
    BASE_EACH (stretch, &reading->stretches) {
        if (!is_wanted(stretch)) {
            stop(reading, stretch);
        }
    }
    if (reading->failed) {
        *err = reading->err;
    }
    return !reading->failed;
}

void consumer_reading_clear(consumer_reading *reading)
{
    BASE_EACH (stretch, &reading->stretches) {
        stop(reading, stretch);
    }
    free(reading->stretches.items);
    memset(&reading->stretches, 0, sizeof reading->stretches);
}
