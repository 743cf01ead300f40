#include "service/cluster/topic.h"

#include <unistd.h>

enum {
    PAUSE_US = 100000
};

char *service_cluster_topic(const config_options *options)
{
    /* The settings' topic patterns never match a name that starts like this. */
    return base_format("__zipchain_%s", options->cluster);
}

/* Asks for all topics: a request that names this one could auto-create it with the broker's
 * defaults. */
static rd_kafka_resp_err_t count_partitions(rd_kafka_t *kafka, const char *topic, int *count)
{
    const rd_kafka_metadata_t *all;
    rd_kafka_resp_err_t code = rd_kafka_metadata(kafka, true, NULL, &all, SERVICE_CLUSTER_WAIT_MS);
    *count = 0;
    for (int i = 0; !code && i < all->topic_cnt; i++) {
        *count = strcmp(all->topics[i].topic, topic) == 0 ? all->topics[i].partition_cnt : *count;
    }
    if (!code) {
        rd_kafka_metadata_destroy(all);
    }
    return code;
}

static rd_kafka_resp_err_t outcome_of(rd_kafka_event_t *event)
{
    if (!event || rd_kafka_event_error(event)) {
        return event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
    size_t count;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count);
    return count ? rd_kafka_topic_result_error(results[0]) : RD_KAFKA_RESP_ERR__BAD_MSG;
}

static rd_kafka_resp_err_t create(rd_kafka_t *kafka, const char *name)
{
    char problem[256];
    rd_kafka_NewTopic_t *topic =
        rd_kafka_NewTopic_new(name, SERVICE_SHARES, -1, problem, sizeof problem);
    BASE_ASSERT(topic);
    /* Only each instance's last status message matters. */
    rd_kafka_NewTopic_set_config(topic, "cleanup.policy", "compact");
    rd_kafka_NewTopic_set_config(topic, "segment.ms", "3600000");
    rd_kafka_queue_t *queue = rd_kafka_queue_new(kafka);
    rd_kafka_CreateTopics(kafka, &topic, 1, NULL, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, 2 * SERVICE_CLUSTER_WAIT_MS);
    rd_kafka_resp_err_t code = outcome_of(event);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    rd_kafka_NewTopic_destroy(topic);
    return code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

bool service_topic_provide(rd_kafka_t *kafka, const char *topic, base_error *err)
{
    int count;
    rd_kafka_resp_err_t code = count_partitions(kafka, topic, &count);
    if (!code && count == 0) {
        code = create(kafka, topic);
    }
    /* A broker learns of a new topic a moment later. */
    for (int64_t deadline_ms = base_monotonic_ms() + SERVICE_CLUSTER_WAIT_MS;
         !code && count == 0;) {
        usleep(PAUSE_US);
        code = base_monotonic_ms() < deadline_ms ? count_partitions(kafka, topic, &count)
                                                 : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    }
    if (code) {
        return BASE_FAIL(err, BASE_UNAVAILABLE,
                         "cannot find or make the cluster's topic %s, with %d partitions: %s",
                         topic, SERVICE_SHARES, rd_kafka_err2str(code));
    }
    return count >= SERVICE_SHARES ||
           BASE_FAIL(err, BASE_USAGE, "the cluster's topic %s has %d partition(s), and needs %d",
                     topic, count, SERVICE_SHARES);
}
