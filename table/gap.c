#include "table/gap.h"

#include <inttypes.h>

#include "state/chain/timeline.h"

/* Has a gap, given by its number from 1, begin no later than the partition's last change. */
static void widen(consumer_intake *intake, size_t number, const consumer_partition *partition)
{
    state_gap *gap = &intake->roster.gaps.items[number - 1];
    gap->from = BASE_MIN(gap->from, BASE_MAX(partition->newest, intake->published + 1));
}

static void extend_to_now(consumer_intake *intake, state_gap *gap)
{
    gap->until_ms = base_wall_ms();
    gap->until = base_calendar_date(&intake->calendar, gap->until_ms);
}

/* Takes the description, and returns the gap's number. */
static size_t add(consumer_intake *intake, const consumer_partition *partition, char *description)
{
    state_roster *roster = &intake->roster;
    state_gap gap = {description, partition->place.topic, BASE_DATE_NEVER};
    extend_to_now(intake, &gap);
    BASE_PUSH(&roster->gaps, gap);
    widen(intake, roster->gaps.count, partition);
    intake->changed = true;
    return roster->gaps.count;
}

static void resume_at(consumer_intake *intake, consumer_partition *partition, int64_t resume)
{
    partition->place.offset = resume;
    partition->begin = partition->records ? partition->begin : resume;
    intake->changed = true;
}

/* A restored table may come to the same gap again. */
static bool is_skipped(const state_roster *roster, const char *description)
{
    BASE_EACH (gap, &roster->gaps) {
        if (gap->skipped && strcmp(gap->description, description) == 0) {
            return true;
        }
    }
    return false;
}

void consumer_gap_expired(consumer_intake *intake, consumer_partition *partition, int64_t resume)
{
    char *description = base_format(
        "Kafka no longer has offsets %" PRId64 " to %" PRId64 " of %s partition %d",
        partition->place.offset, resume - 1, partition->topic, partition->place.partition);
    if (is_skipped(&intake->roster, description)) {
        free(description);
    } else {
        partition->open_gap = add(intake, partition, description);
    }
    resume_at(intake, partition, resume);
}

/* Compaction leaves holes by the thousand. They are one gap until a date of it is published. */
void consumer_gap_compacted(consumer_intake *intake, consumer_partition *partition, int64_t resume)
{
    state_gap *last = partition->compaction_gap
                          ? &intake->roster.gaps.items[partition->compaction_gap - 1]
                          : NULL;
    if (last && last->from > intake->published) {
        extend_to_now(intake, last);
    } else {
        partition->compaction_gap =
            add(intake, partition,
                base_format("compaction removed records of %s partition %d before they were read, "
                            "the first at offset %" PRId64 " or after. Set the topic's "
                            "cleanup.policy to delete",
                            partition->topic, partition->place.partition, partition->place.offset));
    }
    partition->open_gap = partition->compaction_gap;
    partition->place.offset = resume;
}

/* The partition's old offsets now name other records. */
static void start_over(consumer_intake *intake, consumer_partition *partition)
{
    BASE_KEEP(waiver, &intake->roster.waivers,
              !state_same_partition(waiver->first, partition->place));
    partition->records = 0;
    partition->logs++;
    partition->lost_after_ms = partition->last.timestamp_ms;
    partition->last.offset = -1;
    partition->topic_id = (consumer_topic_id){0};
    partition->remade_gap = partition->compaction_gap = 0;
}

/* One that has read nothing has nothing to compare, but its first change is a bound. */
static void offer(consumer_partition *partition, size_t gap)
{
    if (partition->place.offset > 0) {
        partition->remade_gap = gap;
    } else if (!partition->open_gap) {
        partition->open_gap = gap;
    }
}

/* A topic is made anew as a whole, so the first change in any of its partitions bounds the loss in
 * all. They share one gap, if they too turn out to be new and have their beginnings. */
void consumer_gap_remade(consumer_intake *intake, consumer_partition *partition, int64_t resume)
{
    if (partition->remade_gap && resume == 0) {
        partition->open_gap = partition->remade_gap;
        widen(intake, partition->open_gap, partition);
    } else {
        partition->open_gap =
            add(intake, partition,
                base_format("%s partition %d lacks what was read before offset %" PRId64
                            ": it was cut back or made anew",
                            partition->topic, partition->place.partition, partition->place.offset));
        BASE_EACH (other, &intake->partitions) {
            if (resume == 0 && (*other)->place.topic == partition->place.topic) {
                offer(*other, partition->open_gap);
            }
        }
    }
    start_over(intake, partition);
    resume_at(intake, partition, resume);
}

/* A snapshot that starts after the first record that survived a gap has lost no reads to it. */
void consumer_gap_bound(consumer_intake *intake, consumer_partition *partition,
                        const schema_event *event, int64_t record_ms)
{
    /* A log that was cut back starts with records from before the loss. */
    if (record_ms <= partition->lost_after_ms) {
        return;
    }
    state_gap *gap = &intake->roster.gaps.items[partition->open_gap - 1];
    bool amid_snapshot = event->phase == SCHEMA_SNAPSHOT && !event->first_read;
    gap->until_ms = BASE_MIN(gap->until_ms, record_ms - !amid_snapshot);
    gap->until = BASE_MIN(gap->until, base_calendar_date(&intake->calendar, event->source_ms));
    partition->open_gap = 0;
    partition->lost_after_ms = 0;
}

/* Its number, or zero. */
static size_t find_unlisted(const state_roster *roster, uint32_t topic)
{
    BASE_EACH (gap, &roster->gaps) {
        if (gap->unlisted && gap->topic == topic) {
            return (size_t)(gap - roster->gaps.items) + 1;
        }
    }
    return 0;
}

void consumer_gap_unlisted(consumer_intake *intake, const consumer_partition *partition)
{
    if (find_unlisted(&intake->roster, partition->place.topic)) {
        return;
    }
    size_t number =
        add(intake, partition,
            base_format("Kafka no longer lists topic %s. If it is only hidden, as by a lost right "
                        "to read it, this ends when it is back. If it has served its time, take it "
                        "out of `topics`, or set `retired = true` for its source. Otherwise "
                        "changes may be lost",
                        partition->topic));
    intake->roster.gaps.items[number - 1].unlisted = true;
    BASE_EACH (other, &intake->partitions) {
        if ((*other)->place.topic == partition->place.topic) {
            widen(intake, number, *other);
        }
    }
}

/* Whether a date says that it is incomplete because of the gap. */
static bool is_published_over(const consumer_intake *intake, const state_gap *gap)
{
    state_timeline timeline;
    state_timeline_init(&timeline, &intake->roster, intake->chain_options);
    bool ended = gap->skipped || state_gap_healed(&timeline, gap) != BASE_DATE_NEVER;
    state_timeline_free(&timeline);
    return ended && gap->from <= intake->published;
}

static void remove_gap(consumer_intake *intake, size_t number)
{
    state_gap *removed = &intake->roster.gaps.items[number - 1];
    free(removed->description);
    BASE_KEEP(gap, &intake->roster.gaps, gap != removed);
    BASE_EACH (each, &intake->partitions) {
        consumer_partition *partition = *each;
        partition->open_gap -= partition->open_gap > number;
        partition->compaction_gap -= partition->compaction_gap > number;
        partition->remade_gap -= partition->remade_gap > number;
    }
}

void consumer_gap_withdraw(consumer_intake *intake, const consumer_partition *partition)
{
    size_t number = find_unlisted(&intake->roster, partition->place.topic);
    if (!number) {
        return;
    }
    state_gap *gap = &intake->roster.gaps.items[number - 1];
    gap->unlisted = false;
    if (!is_published_over(intake, gap)) {
        remove_gap(intake, number);
    }
    intake->changed = true;
}
