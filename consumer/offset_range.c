#include "consumer/offset_range.h"

consumer_offset_range consumer_range_at_end(const consumer_partition_info *partition_info,
                                            int64_t count, bool newest)
{
    int64_t oldest_end = BASE_MIN(partition_info->begin + count, partition_info->end);
    return newest ? (consumer_offset_range){partition_info,
                                            BASE_MAX(partition_info->end - count, oldest_end),
                                            partition_info->end}
                  : (consumer_offset_range){partition_info, partition_info->begin, oldest_end};
}

void consumer_range_fail(const consumer_offset_range *range, const char *cause, base_error *err)
{
    base_error_set(err, BASE_UNAVAILABLE, "cannot read %s partition %d: %s",
                   range->partition_info->topic, range->partition_info->partition, cause);
}

const consumer_offset_range *consumer_range_reader_left(const consumer_range_reader *range_reader)
{
    BASE_EACH (range, &range_reader->ranges) {
        if (!consumer_range_is_empty(range)) {
            return range;
        }
    }
    return NULL;
}

static bool is_wanted(const consumer_offset_range *range)
{
    return !range->broken && !consumer_range_is_empty(range);
}

static void on_reached(void *context, void *owner, int64_t offset)
{
    consumer_range_reader *range_reader = context;
    consumer_offset_range *range = owner;
    if (is_wanted(range) && offset > range->from) {
        range_reader->passed += (uint64_t)(BASE_MIN(offset, range->until) - range->from);
        range->from = offset;
    }
}

static void on_record(void *context, void *owner, const consumer_record *record)
{
    consumer_range_reader *range_reader = context;
    base_error err;
    if (is_wanted(owner) && !range_reader->take(range_reader->context, owner, record, &err)) {
        range_reader->failed = true;
        range_reader->err = err;
        BASE_EACH (range, &range_reader->ranges) {
            range->broken = true;
        }
    }
    on_reached(context, owner, record->offset + 1);
}

static void on_broken(void *context, void *owner, rd_kafka_resp_err_t code, const char *cause)
{
    consumer_range_reader *range_reader = context;
    consumer_offset_range *range = owner;
    if (range->is_optional && code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        range->is_denied = true;
        range->until = range->from;
    }
    if (is_wanted(range)) {
        range->broken = true;
        if (!range_reader->failed) {
            consumer_range_fail(range, cause, &range_reader->err);
        }
        range_reader->failed = true;
    }
}

static void start(consumer_range_reader *range_reader, consumer_offset_range *range)
{
    range->started = consumer_client_start(range_reader->client, range->partition_info->topic,
                                           range->partition_info->partition, range->from, range,
                                           &range_reader->err);
    range->broken = !range->started;
    range_reader->failed |= range->broken;
}

static void stop(const consumer_range_reader *range_reader, consumer_offset_range *range)
{
    if (range->started) {
        consumer_client_stop(range_reader->client, range->partition_info->topic,
                             range->partition_info->partition);
    }
    range->started = false;
}

bool consumer_range_reader_turn(consumer_range_reader *range_reader, int wait_ms, base_error *err)
{
    range_reader->failed = false;
    BASE_EACH (range, &range_reader->ranges) {
        range->broken = false;
        if (!range->started && is_wanted(range)) {
            start(range_reader, range);
        }
    }
    consumer_client_poll(range_reader->client, wait_ms,
                         &(consumer_receiver){on_record, on_reached, on_broken, range_reader});
    BASE_EACH (range, &range_reader->ranges) {
        if (!is_wanted(range)) {
            stop(range_reader, range);
        }
    }
    if (range_reader->failed) {
        *err = range_reader->err;
    }
    return !range_reader->failed;
}

void consumer_range_reader_clear(consumer_range_reader *range_reader)
{
    BASE_EACH (range, &range_reader->ranges) {
        stop(range_reader, range);
    }
    free(range_reader->ranges.items);
    memset(&range_reader->ranges, 0, sizeof range_reader->ranges);
}
