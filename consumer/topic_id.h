/* A topic's id, which changes when the topic is recreated. Needs Kafka 2.8 and librdkafka 2.3. */
#ifndef CONSUMER_TOPIC_ID_H
#define CONSUMER_TOPIC_ID_H

#include <librdkafka/rdkafka.h>
#include <string.h>

#include "base/error.h"

/* In base64, or empty if it is not known. */
typedef struct {
    char text[24];
} consumer_topic_id;

static inline bool consumer_topic_ids_differ(const consumer_topic_id *a, const consumer_topic_id *b)
{
    return a->text[0] && b->text[0] && strcmp(a->text, b->text) != 0;
}

/* Asks a broker, which blocks for a few seconds at worst. `ids` has a zeroed item for each topic.
 * Any thread may ask. */
BASE_MUST_USE bool consumer_topic_ids_ask(rd_kafka_t *kafka, int32_t broker, const char **topics,
                                          size_t count, consumer_topic_id *ids, base_error *err);

#endif
