#include "service/cluster/member.h"

#include <stdio.h>

#include "base/map.h"
#include "service/cluster/topic.h"

struct service_member {
    rd_kafka_t *kafka;
    char *topic;
    bool shares[SERVICE_SHARES];
    bool is_in_group, changed;
    char trouble[512];
};

static void on_rebalance(rd_kafka_t *kafka, rd_kafka_resp_err_t event,
                         rd_kafka_topic_partition_list_t *list, void *context)
{
    service_member *member = context;
    bool gained = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    for (int i = 0; i < list->cnt; i++) {
        list->elems[i].offset = RD_KAFKA_OFFSET_END;
        if (list->elems[i].partition < SERVICE_SHARES) {
            member->shares[list->elems[i].partition] = gained;
        }
    }
    member->changed = true;
    member->is_in_group = !rd_kafka_assignment_lost(kafka) || gained;
    snprintf(member->trouble, sizeof member->trouble, "%s",
             member->is_in_group ? "" : "this instance has lost its place in the cluster's group");
    rd_kafka_error_destroy(gained ? rd_kafka_incremental_assign(kafka, list)
                                  : rd_kafka_incremental_unassign(kafka, list));
}

bool service_member_open(const config_options *options, service_member **out, base_error *err)
{
    service_member *member = *out = base_alloc(1, sizeof *member);
    member->topic = service_cluster_topic(options);
    static const consumer_property tuned[] = {
        {"session.timeout.ms", "20000"},
        /* The thread that polls also waits for large tables to be saved. */
        {"max.poll.interval.ms", "1800000"},
        {0},
    };
    const consumer_property fixed[] = {
        {"group.id", member->topic},
        /* A rebalance revokes only the partitions that must move. */
        {"partition.assignment.strategy", "cooperative-sticky"},
        {0},
    };
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, member);
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    return consumer_handle_new(options, conf, tuned, fixed, &member->kafka, err);
}

void service_member_close(service_member *member)
{
    if (member && consumer_handle_leave(member->kafka)) {
        free(member->topic);
        free(member);
    }
}

bool service_member_join(service_member *member, base_error *err)
{
    if (!service_topic_provide(member->kafka, member->topic, err)) {
        return false;
    }
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, member->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(member->kafka, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return !code || BASE_FAIL(err, BASE_UNAVAILABLE, "cannot join group %s: %s", member->topic,
                              rd_kafka_err2str(code));
}

bool service_member_poll(service_member *member)
{
    member->changed = false;
    for (rd_kafka_message_t *message; (message = rd_kafka_consumer_poll(member->kafka, 0));) {
        if (message->err && !member->is_in_group) {
            snprintf(member->trouble, sizeof member->trouble, "cannot join group %s: %s",
                     member->topic, rd_kafka_message_errstr(message));
        }
        rd_kafka_message_destroy(message);
    }
    rd_kafka_poll(member->kafka, 0);
    return member->changed;
}

bool service_member_owns(const service_member *member, const char *table)
{
    return member->shares[base_hash(base_bytes_of(table), 0) % SERVICE_SHARES];
}

const char *service_member_trouble(const service_member *member)
{
    return *member->trouble ? member->trouble : NULL;
}
