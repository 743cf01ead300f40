/* Commits offsets to the consumer group, for lag monitors. Nothing reads them back, so a failure is
 * only a warning. It has a connection of its own, so that a coordinator in trouble
 * delays no record. Confined to one thread. */
#ifndef CONSUMER_GROUP_H
#define CONSUMER_GROUP_H

#include "consumer/handle.h"

typedef struct consumer_group consumer_group;

/* The caller owns *out, which is NULL after a failure, and if kafka.group.id is set to nothing. */
BASE_MUST_USE bool consumer_group_open(const config_options *options, consumer_group **out,
                                       base_error *err);
/* Accepts NULL. Waits for the commit that is under way, which takes a few seconds at worst. */
void consumer_group_close(consumer_group *group);

/* Whether no commit is in flight. With `wait`, blocks until that is so. */
bool consumer_group_is_idle(consumer_group *group, bool wait);
/* Returns at once. The group must be idle. */
void consumer_group_commit(consumer_group *group, const rd_kafka_topic_partition_list_t *offsets);

#endif
