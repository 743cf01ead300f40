/* The Kafka topic through which a cluster's instances coordinate. Each table hashes to one of its
 * partitions (a *share*), and belongs to the instance that this partition is assigned to. Partition
 * 0 also carries the status messages. The consumer group has the same name. Any thread may call. */
#ifndef SERVICE_CLUSTER_TOPIC_H
#define SERVICE_CLUSTER_TOPIC_H

#include "consumer/handle.h"

enum {
    SERVICE_SHARES = 64,
    SERVICE_CLUSTER_WAIT_MS = 5000, /* the timeout of one Kafka request */
};

/* The caller owns the name. */
char *service_cluster_topic(const config_options *options);

/* Creates the topic if it is absent, and blocks meanwhile. Too few partitions are BASE_USAGE. */
BASE_MUST_USE bool service_topic_provide(rd_kafka_t *kafka, const char *topic, base_error *err);

#endif
