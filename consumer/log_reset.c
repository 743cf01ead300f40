#include "consumer/log_reset.h"

#include "base/date.h"

static rd_kafka_resp_err_t on_request(rd_kafka_t *kafka, int socket, const char *broker,
                                      int32_t broker_id, int16_t request, int16_t version,
                                      int32_t correlation, size_t size, void *context)
{
    (void)kafka, (void)socket, (void)broker, (void)broker_id, (void)version, (void)correlation,
        (void)size;
    enum {
        METADATA_REQUEST = 3,
        PAUSE_MS_MAX = 1000, /* an idle client fetches twice as often */
    };
    consumer_lapses *lapses = context;
    int64_t now_ms = base_steady_ms();
    int64_t pause_ms = now_ms - atomic_exchange(&lapses->requested_ms, now_ms);
    if (request == METADATA_REQUEST || pause_ms > PAUSE_MS_MAX) {
        lapses->count++;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *kafka, const rd_kafka_conf_t *conf, void *lapses,
                                  char *problem, size_t room)
{
    (void)conf, (void)problem, (void)room;
    return rd_kafka_interceptor_add_on_request_sent(kafka, "lapses", on_request, lapses);
}

void consumer_lapses_install(consumer_lapses *lapses, rd_kafka_conf_t *conf)
{
    rd_kafka_conf_interceptor_add_on_new(conf, "lapses", on_new, lapses);
}

consumer_moment consumer_lapses_now(const consumer_lapses *lapses)
{
    return (consumer_moment){base_steady_ms(), lapses->count};
}
