#include "admin/doctor/sample.h"

#include "consumer/offset_range.h"

enum {
    PARTITIONS_MAX = 4, /* of a topic */
    RECORDS_MAX = 100,  /* at each end */
    SILENCE_MS_MAX = 10000,
};

typedef struct {
    consumer_reading reading;
    bool failed, registry_out;
    base_error *err;
} sampler;

static bool take(void *context, const consumer_stretch *stretch, const consumer_record *record,
                 base_error *err)
{
    sampler *self = context;
    self->registry_out = !consumer_trial_take(stretch->owner, stretch->extent, record, err);
    return !self->registry_out;
}

static void plan_trial(sampler *self, consumer_trial *trial, bool newest)
{
    const char *topic = NULL;
    size_t chosen = 0;
    BASE_EACH (each, &trial->extents) {
        const consumer_extent *extent = *each;
        chosen = extent->topic == topic ? chosen : 0;
        topic = extent->topic;
        if (extent->begin >= 0 && extent->end > extent->begin && chosen++ < PARTITIONS_MAX) {
            consumer_stretch stretch = consumer_stretch_at_end(extent, RECORDS_MAX, newest);
            stretch.owner = trial;
            BASE_PUSH(&self->reading.stretches, stretch);
        }
    }
}

/* Nothing is tried twice, and the registry's failure counts before a partition's. */
static void give_up(sampler *self, const base_error *cause)
{
    if (!self->failed || self->registry_out) {
        *self->err = *cause;
    }
    self->failed = true;
    BASE_EACH (stretch, &self->reading.stretches) {
        stretch->until = stretch->broken ? stretch->from : stretch->until;
    }
}

static void read_ends(sampler *self, const consumer_trials *trials, bool newest)
{
    consumer_reading *reading = &self->reading;
    BASE_EACH (trial, trials) {
        plan_trial(self, *trial, newest);
    }
    int64_t heard_ms = base_steady_ms();
    base_error cause;
    for (const consumer_stretch *left; (left = consumer_reading_left(reading)) != NULL;) {
        if (base_steady_ms() > heard_ms + SILENCE_MS_MAX) {
            consumer_stretch_blame(left, "it does not answer", &cause);
            give_up(self, &cause);
            break;
        }
        uint64_t passed = reading->passed;
        if (!consumer_reading_turn(reading, CONSUMER_TURN_MS, &cause)) {
            give_up(self, &cause);
        }
        heard_ms = reading->passed > passed ? base_steady_ms() : heard_ms;
    }
    consumer_reading_clear(reading);
}

bool consumer_sample(consumer_client *client, const consumer_trials *trials, bool *registry_out,
                     base_error *err)
{
    sampler self = {{client, take, &self}, .err = err};
    read_ends(&self, trials, false);
    if (!self.registry_out) {
        read_ends(&self, trials, true);
    }
    *registry_out = self.registry_out;
    return !self.failed;
}
