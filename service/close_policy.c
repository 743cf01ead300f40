#include "service/close_policy.h"

#include <stdio.h>

base_date consumer_complete_until(consumer_clock *clock, const consumer_source *source,
                                  base_date proved, int64_t read_ms)
{
    /* What the connector sent before a witness has reached every partition once it has settled. */
    BASE_EACH (evidence, &source->evidence) {
        if (BASE_MAX(evidence->first_record_ms + clock->settle_ms, evidence->known_ms) <= read_ms) {
            proved = BASE_MAX(proved, evidence->proves);
        }
    }
    if (source->idle_ms && source->last_record_ms + source->idle_ms <= read_ms) {
        proved = BASE_MAX(proved, consumer_clock_past(clock, read_ms));
    }
    return proved;
}

static bool has_passed(const consumer_source *source, base_date date)
{
    BASE_EACH (evidence, &source->evidence) {
        if (evidence->proves > date) {
            return true;
        }
    }
    return false;
}

static void wait_for(const consumer_close_input *input, base_date complete,
                     consumer_closing *closing)
{
    char *text = closing->obstacle;
    size_t room = sizeof closing->obstacle;
    closing->complete = complete;
    if (input->is_ddl) {
        closing->reason = "settle";
        snprintf(text, room,
                 "the schema-change topic %s to be read, once calendar.settle has passed",
                 input->topic);
    } else if (!input->read_ms) {
        closing->reason = "partition";
        snprintf(text, room,
                 "topic %s, which patterns skip as a schema-change topic; give its exact name",
                 input->topic);
    } else if (has_passed(input->source, complete)) {
        closing->reason = "settle";
        snprintf(text, room, "calendar.settle to pass since source %s went past that date",
                 input->source->name);
    } else {
        closing->reason = "source";
        snprintf(text, room,
                 "a later change from source %s. Check its connector; if it is only quiet, add a "
                 "heartbeat table, or set idle in its [source] section",
                 input->source->name);
    }
}

consumer_closing consumer_close_policy(const consumer_close_facts *facts, consumer_clock *clock,
                                       int64_t now_ms)
{
    consumer_closing closing = {consumer_clock_past(clock, now_ms), "day", "the end of the day"};
    if (facts->snapshot_origin && facts->snapshot_date <= closing.complete) {
        closing = (consumer_closing){facts->snapshot_date - 1, "snapshot"};
        snprintf(closing.obstacle, sizeof closing.obstacle, "the end of the snapshot of %s",
                 facts->snapshot_origin);
    }
    if (facts->awaits_first_change) {
        closing = (consumer_closing){BASE_DATE_ALWAYS, "source",
                                     "a first change in its topics, which names its source"};
    }
    BASE_EACH (input, &facts->inputs) {
        base_date complete =
            consumer_complete_until(clock, input->source, input->proved, input->read_ms);
        if (complete < closing.complete) {
            wait_for(input, complete, &closing);
        }
    }
    base_date vouched = facts->assume_complete ? facts->until : closing.complete;
    closing.until = BASE_MIN(BASE_MIN(facts->until, vouched), facts->doubt_from - 1);
    closing.may_close = !facts->held && facts->next <= closing.until;
    return closing;
}
