#include "admin/doctor/sample.h"

#include "consumer/offset_range.h"

enum {
    PARTITIONS_MAX = 4, /* of a topic */
    RECORDS_MAX = 100,  /* at each end */
    SILENCE_MS_MAX = 10000,
};

typedef struct {
    consumer_range_reader range_reader;
    bool failed, registry_out;
    base_error *err;
} sampler;

static bool take(void *context, const consumer_offset_range *range, const consumer_record *record,
                 base_error *err)
{
    sampler *self = context;
    self->registry_out = !admin_dry_run_take(range->owner, range->partition_info, record, err);
    return !self->registry_out;
}

static void plan_dry_run(sampler *self, admin_dry_run *dry_run, bool newest)
{
    const char *topic = NULL;
    size_t chosen = 0;
    BASE_EACH (each, &dry_run->partition_infos) {
        const consumer_partition_info *partition_info = *each;
        chosen = partition_info->topic == topic ? chosen : 0;
        topic = partition_info->topic;
        if (partition_info->begin >= 0 && partition_info->end > partition_info->begin &&
            chosen++ < PARTITIONS_MAX) {
            consumer_offset_range range =
                consumer_range_at_end(partition_info, RECORDS_MAX, newest);
            range.owner = dry_run;
            BASE_PUSH(&self->range_reader.ranges, range);
        }
    }
}

/* Ends the broken ranges without a retry. A registry error replaces a partition's in `err`. */
static void give_up(sampler *self, const base_error *cause)
{
    if (!self->failed || self->registry_out) {
        *self->err = *cause;
    }
    self->failed = true;
    BASE_EACH (range, &self->range_reader.ranges) {
        range->until = range->broken ? range->from : range->until;
    }
}

static void read_ends(sampler *self, const admin_dry_runs *dry_runs, bool newest)
{
    consumer_range_reader *range_reader = &self->range_reader;
    BASE_EACH (dry_run, dry_runs) {
        plan_dry_run(self, *dry_run, newest);
    }
    int64_t heard_ms = base_monotonic_ms();
    base_error cause;
    for (const consumer_offset_range *left;
         (left = consumer_range_reader_left(range_reader)) != NULL;) {
        if (base_monotonic_ms() > heard_ms + SILENCE_MS_MAX) {
            consumer_range_fail(left, "it does not answer", &cause);
            give_up(self, &cause);
            break;
        }
        uint64_t passed = range_reader->passed;
        if (!consumer_range_reader_turn(range_reader, CONSUMER_TURN_MS, &cause)) {
            give_up(self, &cause);
        }
        heard_ms = range_reader->passed > passed ? base_monotonic_ms() : heard_ms;
    }
    consumer_range_reader_clear(range_reader);
}

bool admin_sample(consumer_client *client, const admin_dry_runs *dry_runs, bool *registry_out,
                  base_error *err)
{
    sampler self = {{client, take, &self}, .err = err};
    read_ends(&self, dry_runs, false);
    if (!self.registry_out) {
        read_ends(&self, dry_runs, true);
    }
    *registry_out = self.registry_out;
    return !self.failed;
}
