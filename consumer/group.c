#include "consumer/group.h"

#include "base/date.h"
#include "base/log.h"

enum {
    /* librdkafka never answers some commits whose coordinator has died. */
    ANSWER_MS_MAX = 5000
};

struct consumer_group {
    const char *name;
    rd_kafka_t *kafka;
    rd_kafka_queue_t *answer; /* gets the result of the commit in flight; NULL if there is none */
    int64_t deadline_ms;
    bool failing;
};

bool consumer_group_open(const config_options *options, consumer_group **out, base_error *err)
{
    const char *name = consumer_property_value(options, "group.id", "zipchain");
    /* The group is never joined, so the two timeouts only make a commit fail sooner. */
    const consumer_property fixed[] = {
        {"group.id", name},
        {"session.timeout.ms", "3000"},
        {"socket.timeout.ms", "3000"},
        {0},
    };
    rd_kafka_t *kafka = NULL;
    *out = NULL;
    if (!*name) {
        return true;
    }
    if (!consumer_handle_new(options, rd_kafka_conf_new(), &(consumer_property){0}, fixed, &kafka,
                             err)) {
        return false;
    }
    *out = base_alloc(1, sizeof **out);
    **out = (consumer_group){name, kafka};
    return true;
}

static void conclude(consumer_group *group, rd_kafka_resp_err_t code)
{
    if (code && !group->failing) {
        base_log(BASE_LOG_WARNING,
                 "cannot commit offsets to group %s (kafka.group.id): %s; only lag monitors miss "
                 "them",
                 group->name, rd_kafka_err2str(code));
    }
    group->failing = code != RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_queue_destroy(group->answer);
    group->answer = NULL;
    rd_kafka_poll(group->kafka, 0);
}

bool consumer_group_is_idle(consumer_group *group, bool wait)
{
    if (!group->answer) {
        return true;
    }
    int64_t left_ms = BASE_MAX(group->deadline_ms - base_monotonic_ms(), 0);
    rd_kafka_event_t *event = rd_kafka_queue_poll(group->answer, wait ? (int)left_ms : 0);
    bool over = event || wait || left_ms == 0;
    if (over) {
        conclude(group, event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT);
    }
    rd_kafka_event_destroy(event);
    return over;
}

void consumer_group_close(consumer_group *group)
{
    if (group) {
        consumer_group_is_idle(group, true);
        consumer_handle_close(group->kafka);
        free(group);
    }
}

void consumer_group_commit(consumer_group *group, const rd_kafka_topic_partition_list_t *offsets)
{
    BASE_ASSERT(!group->answer);
    if (offsets->cnt == 0) {
        return;
    }
    group->answer = rd_kafka_queue_new(group->kafka);
    group->deadline_ms = base_monotonic_ms() + ANSWER_MS_MAX;
    rd_kafka_resp_err_t code =
        rd_kafka_commit_queue(group->kafka, offsets, group->answer, NULL, NULL);
    if (code) {
        conclude(group, code);
    }
}
