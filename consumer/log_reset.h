/* Counts the times when a client may have lost sight of a log. If a topic is deleted and made anew,
 * librdkafka reports nothing: it looks up the leaders, backs off, and fetches from the old offset.
 * So an interruption is a lookup of leaders, or a time without requests, as in a frozen process.
 * Most are harmless. Any thread may read the count. */
#ifndef CONSUMER_LOG_RESET_H
#define CONSUMER_LOG_RESET_H

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_uint count;
    _Atomic int64_t requested_ms;
} consumer_interruptions;

/* A time, and the count then. */
typedef struct {
    int64_t ms;
    unsigned interruptions;
} consumer_poll_time;

/* Zero the interruptions first. They must outlive the client that is made from `conf`. */
void consumer_interruptions_install(consumer_interruptions *interruptions, rd_kafka_conf_t *conf);
consumer_poll_time consumer_interruptions_now(const consumer_interruptions *interruptions);

/* Whether a partition's log could have been replaced between two of its records. */
static inline bool consumer_log_may_be_reset(consumer_poll_time last, consumer_poll_time next)
{
    enum {
        BACKOFF_MS_MIN = 400 /* a little under fetch.error.backoff.ms */
    };
    return next.interruptions != last.interruptions && next.ms - last.ms >= BACKOFF_MS_MIN;
}

#endif
