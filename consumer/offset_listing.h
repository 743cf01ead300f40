/* Which partitions there are, and where each begins and ends. Asking blocks, so a worker does it.
 * Meanwhile the survey is that worker's alone. */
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
} consumer_extent;

typedef BASE_ARRAY(consumer_extent) consumer_extents;

/* Zero it, then set the first two. */
typedef struct {
    rd_kafka_t *kafka; /* the handle that fetches; borrowed */
    const consumer_routes *routes;
    rd_kafka_t *bypass;   /* or NULL */
    base_strings sources; /* those whose schema-change topics are wanted for certain */

    int64_t requested_ms; /* on the wall clock, before the offsets were asked for */
    int64_t begun_ms;     /* the same on the steady clock, which orders it among other events */
    size_t cluster_partitions; /* of all topics, which is what asking costs */
    uint64_t layout;           /* a hash of the extents' partitions, leaders and ids */
    consumer_extents extents;
    /* The first partitions, which have all records, of topics that may be a source's DDL. They have
     * no table. */
    consumer_extents schema_changes;
    base_map partition_counts; /* of all topics */
    base_strings names;
    bool ok;
    base_error err;
} consumer_survey;

/* A broker answers a connection's requests in order, so each question waits for a fetch to time
 * out. This gives repeated surveys connections of their own. */
BASE_MUST_USE bool consumer_survey_open_bypass(consumer_survey *survey,
                                               const consumer_options *options, base_error *err);

/* Replaces the last result. Its argument is the survey. */
void consumer_survey_run(void *context);
void consumer_survey_free(consumer_survey *survey);

/* How many partitions Kafka lists of a topic. */
size_t consumer_survey_partitions(const consumer_survey *survey, const char *topic);

/* Adds a client's latest complaint, which may be empty, to the message of a survey that failed. */
void consumer_survey_explain(consumer_survey *survey, const char *trouble);

/* Fails with BASE_USAGE if the extent's topic and `other`, a topic of the same table, would be
 * merged without anyone asking, because their names differ only in punctuation. */
BASE_MUST_USE bool consumer_extent_check(const consumer_extent *extent, const char *other,
                                         const consumer_options *options, base_error *err);

#endif
