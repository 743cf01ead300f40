/* Records which dates each source has left behind, from the changes that it has streamed. Pure:
 * every time is handed in. Confined to one thread. */
#ifndef TABLE_WATERMARK_H
#define TABLE_WATERMARK_H

#include "base/calendar.h"

/* The streamed changes that are witnesses for the dates up to `proves`, and for no later one. */
typedef struct {
    base_date proves;
    int64_t first_record_ms, last_record_ms;
    int64_t known_ms; /* the earliest request for end offsets that is sure to have followed one */
} consumer_evidence;

typedef struct {
    char *name;
    int64_t idle_ms;        /* silence that counts as no changes, or zero */
    int64_t last_record_ms; /* of any record */
    BASE_ARRAY(consumer_evidence) evidence;
    size_t recent;
} consumer_source;

/* Zero it, then set the times and the calendar's day start. */
typedef struct {
    base_calendar calendar;
    int64_t grace_ms, settle_ms;
    BASE_ARRAY(consumer_source *) sources;
    bool is_live;    /* witnesses may be newer than the end offsets that have been read to */
    bool has_news;   /* a partition has its first witness for a date; the owner clears it */
    bool wants_ends; /* a witness counts for other partitions only once their ends are requested */
} consumer_clock;

/* The clock owns the source, which it adds if it is new. */
consumer_source *consumer_clock_source(consumer_clock *clock, const char *name);
void consumer_clock_free(consumer_clock *clock);

/* The last date whose end and grace lie before an instant. */
static inline base_date consumer_clock_past(consumer_clock *clock, int64_t instant_ms)
{
    return base_calendar_date(&clock->calendar, instant_ms - clock->grace_ms) - 1;
}

/* Notes a streamed change that is a witness for the dates up to `proves`. */
void consumer_clock_witness(consumer_clock *clock, consumer_source *source, base_date proves,
                            int64_t record_ms);
/* Call before end offsets are requested. A record's timestamp does not tell when it reached Kafka:
 * a mirror, or a producer that waited out an outage, delivers it much later. */
void consumer_clock_request_ends(consumer_clock *clock, int64_t now_ms);

/* The timestamp of a record that the source streamed after `record_ms`, as early as is known; or
 * zero. The first and the last of each date are known. */
int64_t consumer_source_streamed_after(const consumer_source *source, int64_t record_ms);

#endif
