#include "service/cluster/status_writer.h"

#include "base/json.h"
#include "service/cluster/topic.h"

enum {
    CLOSE_WAIT_MS = 2000
};

static void on_delivery(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *status_writer)
{
    (void)kafka;
    ((service_status_writer *)status_writer)->outcome = message->err;
}

bool service_status_writer_open(service_status_writer *status_writer, const config_options *options,
                                base_error *err)
{
    static const consumer_property fixed[] = {
        {"compression.type", "lz4"},
        {"message.max.bytes", "64000000"}, /* before compression */
        {"message.timeout.ms", "10000"},
        {"max.in.flight", "1"},
        {0},
    };
    *status_writer = (service_status_writer){.topic = service_cluster_topic(options)};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, status_writer);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    return consumer_producer_new(options, conf, fixed, &status_writer->kafka, err);
}

void service_status_writer_close(service_status_writer *status_writer)
{
    if (status_writer->kafka) {
        rd_kafka_flush(status_writer->kafka, CLOSE_WAIT_MS);
        /* Safe if it times out: only a poll calls back. */
        consumer_handle_close(status_writer->kafka);
    }
    free(status_writer->topic);
}

bool service_status_writer_send(service_status_writer *status_writer, const json_t *status,
                                base_error *err)
{
    const char *instance = base_json_text(status, "instance");
    char *text = json_dumps(status, JSON_COMPACT);
    BASE_ASSERT(text);
    rd_kafka_poll(status_writer->kafka, 0);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        status_writer->kafka, RD_KAFKA_V_TOPIC(status_writer->topic), RD_KAFKA_V_PARTITION(0),
        RD_KAFKA_V_KEY(instance, strlen(instance)), RD_KAFKA_V_VALUE(text, strlen(text)),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    free(text);
    code = code ? code : status_writer->outcome;
    return !code || BASE_FAIL(err, BASE_UNAVAILABLE, "cannot write to the cluster's topic %s: %s",
                              status_writer->topic, rd_kafka_err2str(code));
}
