#include "consumer/table/gap.h"

#include <inttypes.h>

/* The partition's old offsets now name other records. */
static void start_over(consumer_intake *intake, consumer_partition *partition)
{
    BASE_KEEP(waiver, &intake->roster.waivers,
              !state_same_partition(waiver->first, partition->place));
    partition->records = 0;
    partition->logs++;
    partition->last.offset = -1;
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

void consumer_gap_note(consumer_intake *intake, consumer_partition *partition, int64_t resume)
{
    int64_t now_ms = base_wall_ms(), expected = partition->place.offset;
    char *description =
        resume > expected
            ? base_format("Kafka no longer has offsets %" PRId64 " to %" PRId64
                          " of %s partition %d",
                          expected, resume - 1, partition->topic, partition->place.partition)
            : base_format("%s partition %d lacks what was read before offset %" PRId64
                          ": it was cut back or made anew",
                          partition->topic, partition->place.partition, expected);
    if (resume > expected && is_skipped(&intake->roster, description)) {
        free(description);
    } else {
        BASE_PUSH(&intake->roster.gaps, {description, partition->place.topic,
                                         BASE_MAX(partition->newest, intake->published + 1),
                                         base_calendar_date(&intake->calendar, now_ms), now_ms});
        partition->open_gap = intake->roster.gaps.count;
    }
    partition->place.offset = resume;
    if (resume < expected) {
        start_over(intake, partition);
    }
    partition->begin = partition->records ? partition->begin : resume;
    intake->changed = true;
}
