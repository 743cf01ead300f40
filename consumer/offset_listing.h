/* Which partitions there are, and where each begins and ends. Asking blocks, so a worker does it.
 * Meanwhile the offset listing is that worker's alone. */
#ifndef CONSUMER_OFFSET_LISTING_H
#define CONSUMER_OFFSET_LISTING_H

#include <librdkafka/rdkafka.h>

#include "base/map.h"
#include "config/routes.h"
#include "consumer/topic_id.h"

typedef struct {
    const char *topic, *table;
    int32_t partition;
    int32_t leader;     /* negative if it has none */
    int64_t begin, end; /* negative if its leader did not say */
    consumer_topic_id topic_id;
} consumer_partition_info;

typedef BASE_ARRAY(consumer_partition_info) consumer_partition_infos;

/* Zero it, then set the first two. */
typedef struct {
    rd_kafka_t *kafka; /* the handle that fetches; borrowed */
    const config_routes *routes;
    rd_kafka_t *bypass;   /* or NULL */
    base_strings sources; /* those whose schema-change topics are wanted for certain */

    int64_t requested_ms; /* on the wall clock, before the offsets were asked for */
    int64_t begun_ms;     /* the same on the monotonic clock, which orders it among other events */
    size_t cluster_partitions; /* of all topics, which is what asking costs */
    uint64_t layout;           /* a hash of the partitions, leaders and ids */
    consumer_partition_infos partition_infos;
    /* The first partitions, which have all records, of topics that may be a source's DDL. They have
     * no table. */
    consumer_partition_infos schema_changes;
    base_map partition_counts; /* of all topics */
    base_strings names;
    bool ok;
    base_error err;
} consumer_offset_listing;

/* A broker answers a connection's requests in order, so each question waits for a fetch to time
 * out. This gives repeated offset listings connections of their own. */
BASE_MUST_USE bool consumer_listing_open_bypass(consumer_offset_listing *listing,
                                                const config_options *options, base_error *err);

/* Replaces the last result. Its argument is the offset listing. */
void consumer_listing_run(void *context);
void consumer_listing_free(consumer_offset_listing *listing);

/* How many partitions Kafka lists of a topic. */
size_t consumer_listing_partitions(const consumer_offset_listing *listing, const char *topic);

/* Adds a client's latest complaint, which may be empty, to the message of an offset listing that
 * failed. */
void consumer_listing_explain(consumer_offset_listing *listing, const char *trouble);

/* Fails with BASE_USAGE if the partition info's topic and `other`, a topic of the same table, would
 * be merged without anyone asking, because their names differ only in punctuation. */
BASE_MUST_USE bool consumer_partition_info_check(const consumer_partition_info *partition_info,
                                                 const char *other, const config_options *options,
                                                 base_error *err);

#endif
