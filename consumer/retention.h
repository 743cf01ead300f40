/* How long Kafka keeps a topic's records. Asking blocks for a few seconds at worst. Any thread may
 * ask. */
#ifndef CONSUMER_RETENTION_H
#define CONSUMER_RETENTION_H

#include "consumer/offset_listing.h"

/* Adds a member to `topics` for each topic of the listing: an object with `compacted`,
 * `retention_ms` and `retention_bytes`, the last two negative for no limit. A topic that Kafka does
 * not describe is left out; this then fails with the first such cause. */
BASE_MUST_USE bool consumer_retention_ask(const consumer_offset_listing *listing, json_t *topics,
                                          base_error *err);

/* True only if the broker describes the topic, and its cleanup.policy lacks `compact`. */
bool consumer_is_uncompacted(rd_kafka_t *kafka, int32_t broker, const char *topic);

#endif
