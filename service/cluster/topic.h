/* The coordination topic. Its partitions stand for shares of the tables, and the first one also
 * carries the status messages. The consumer group has the same name. Any thread may call. */
#ifndef SERVICE_CLUSTER_TOPIC_H
#define SERVICE_CLUSTER_TOPIC_H

#include "consumer/handle.h"

enum {
    SERVICE_SHARES = 64,
    SERVICE_CLUSTER_WAIT_MS = 5000, /* for one answer of Kafka's */
};

/* The caller owns the name. */
char *service_cluster_topic(const config_options *options);

/* Makes the topic if it is absent, and blocks meanwhile. One that is too small is BASE_USAGE. */
BASE_MUST_USE bool service_topic_provide(rd_kafka_t *kafka, const char *topic, base_error *err);

#endif
