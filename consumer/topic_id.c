#include "consumer/topic_id.h"

#include <stdio.h>

#if RD_KAFKA_VERSION >= 0x02030000

enum {
    REQUEST_TIMEOUT_MS = 5000
};

static void read_id(const rd_kafka_TopicDescription_t *topic, consumer_topic_id *id)
{
    const rd_kafka_Uuid_t *uuid = topic && !rd_kafka_TopicDescription_error(topic)
                                      ? rd_kafka_TopicDescription_topic_id(topic)
                                      : NULL;
    if (uuid &&
        (rd_kafka_Uuid_most_significant_bits(uuid) || rd_kafka_Uuid_least_significant_bits(uuid))) {
        snprintf(id->text, sizeof id->text, "%s", rd_kafka_Uuid_base64str(uuid));
    }
}

/* The descriptions come in the order of the request. */
static bool read_answer(rd_kafka_event_t *answer, size_t count, consumer_topic_id *ids,
                        base_error *err)
{
    rd_kafka_resp_err_t code = answer ? rd_kafka_event_error(answer) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (code) {
        /* A broker that answers but gives no ids can still be read. */
        return (code != RD_KAFKA_RESP_ERR__TIMED_OUT && code != RD_KAFKA_RESP_ERR__TRANSPORT) ||
               BASE_FAIL(err, BASE_UNAVAILABLE, "Kafka does not answer: %s",
                         rd_kafka_err2str(code));
    }
    size_t described;
    const rd_kafka_TopicDescription_t **topics = rd_kafka_DescribeTopics_result_topics(
        rd_kafka_event_DescribeTopics_result(answer), &described);
    for (size_t i = 0; described == count && i < count; i++) {
        read_id(topics[i], &ids[i]);
    }
    return true;
}

bool consumer_topic_ids_ask(rd_kafka_t *kafka, int32_t broker, const char **topics, size_t count,
                            consumer_topic_id *ids, base_error *err)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(kafka);
    rd_kafka_TopicCollection_t *wanted = rd_kafka_TopicCollection_of_topic_names(topics, count);
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(kafka, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
    rd_kafka_AdminOptions_set_request_timeout(options, REQUEST_TIMEOUT_MS, NULL, 0);
    rd_kafka_AdminOptions_set_broker(options, broker, NULL, 0);
    rd_kafka_DescribeTopics(kafka, wanted, options, queue);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(queue, 2 * REQUEST_TIMEOUT_MS);
    bool ok = read_answer(answer, count, ids, err);
    rd_kafka_event_destroy(answer);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_TopicCollection_destroy(wanted);
    rd_kafka_queue_destroy(queue);
    return ok;
}

#else

bool consumer_topic_ids_ask(rd_kafka_t *kafka, int32_t broker, const char **topics, size_t count,
                            consumer_topic_id *ids, base_error *err)
{
    (void)kafka, (void)broker, (void)topics, (void)count, (void)ids, (void)err;
    return true;
}

#endif
