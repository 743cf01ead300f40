#include "service/cluster/status_writer.h"

#include "base/json.h"
#include "service/cluster/topic.h"

enum {
    FAREWELL_MS = 2000
};

static void on_delivery(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *poster)
{
    (void)kafka;
    ((consumer_poster *)poster)->outcome = message->err;
}

bool consumer_poster_open(consumer_poster *poster, const consumer_options *options, base_error *err)
{
    static const consumer_property fixed[] = {
        {"compression.type", "lz4"},
        {"message.max.bytes", "64000000"}, /* before compression */
        {"message.timeout.ms", "10000"},
        {"max.in.flight", "1"},
        {0},
    };
    *poster = (consumer_poster){.topic = consumer_cluster_topic(options)};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, poster);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    return consumer_producer_new(options, conf, fixed, &poster->kafka, err);
}

void consumer_poster_close(consumer_poster *poster)
{
    if (poster->kafka) {
        rd_kafka_flush(poster->kafka, FAREWELL_MS);
        consumer_handle_close(poster->kafka); /* only a poll calls back */
    }
    free(poster->topic);
}

bool consumer_poster_send(consumer_poster *poster, const json_t *bulletin, base_error *err)
{
    const char *instance = base_json_text(bulletin, "instance");
    char *text = json_dumps(bulletin, JSON_COMPACT);
    BASE_ASSERT(text);
    rd_kafka_poll(poster->kafka, 0);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        poster->kafka, RD_KAFKA_V_TOPIC(poster->topic), RD_KAFKA_V_PARTITION(0),
        RD_KAFKA_V_KEY(instance, strlen(instance)), RD_KAFKA_V_VALUE(text, strlen(text)),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    free(text);
    code = code ? code : poster->outcome;
    return !code || BASE_FAIL(err, BASE_UNAVAILABLE, "cannot write to the cluster's topic %s: %s",
                              poster->topic, rd_kafka_err2str(code));
}
