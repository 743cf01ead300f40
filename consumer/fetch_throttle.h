/* Keeps librdkafka's fetching one response ahead of the polls. When its queue is full, librdkafka
 * before 2.2 stops fetching for a whole second; its broker threads pause here instead, and only
 * briefly.
 *
 * They pause before they parse a fetch response. Parsing allocates records and counts references,
 * so it would contend for locks and cache lines with a poll that takes or frees records. */
#ifndef CONSUMER_FETCH_THROTTLE_H
#define CONSUMER_FETCH_THROTTLE_H

#include <librdkafka/rdkafka.h>
#include <pthread.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t waiting_bytes; /* of the responses that no poll has taken yet */
} consumer_fetch_throttle;

/* The throttle must outlive the client that is made from `conf`. */
void consumer_throttle_install(consumer_fetch_throttle *throttle, rd_kafka_conf_t *conf);
/* Call once a poll has taken the queued messages, before it processes them. */
void consumer_throttle_release(consumer_fetch_throttle *throttle);

#endif
