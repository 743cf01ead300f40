#include "consumer/fetch_throttle.h"

static rd_kafka_resp_err_t on_response(rd_kafka_t *kafka, int socket, const char *broker,
                                       int32_t broker_id, int16_t request, int16_t version,
                                       int32_t correlation, size_t size, int64_t round_trip,
                                       rd_kafka_resp_err_t code, void *context)
{
    (void)kafka, (void)socket, (void)broker, (void)broker_id, (void)version, (void)correlation,
        (void)round_trip;
    enum {
        FETCH_REQUEST = 1,
        WAITING_BYTES_MAX = 500000,
        PAUSE_NS_MAX = 250000000,
    };
    consumer_fetch_throttle *throttle = context;
    if (request != FETCH_REQUEST || code) {
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + PAUSE_NS_MAX) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + PAUSE_NS_MAX) % 1000000000;
    pthread_mutex_lock(&throttle->mutex);
    while (throttle->waiting_bytes > WAITING_BYTES_MAX &&
           pthread_cond_clockwait(&throttle->changed, &throttle->mutex, CLOCK_MONOTONIC,
                                  &deadline) == 0) {
    }
    throttle->waiting_bytes += size;
    pthread_mutex_unlock(&throttle->mutex);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

void consumer_throttle_release(consumer_fetch_throttle *throttle)
{
    pthread_mutex_lock(&throttle->mutex);
    throttle->waiting_bytes = 0;
    pthread_mutex_unlock(&throttle->mutex);
    pthread_cond_broadcast(&throttle->changed);
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *kafka, const rd_kafka_conf_t *conf, void *throttle,
                                  char *problem, size_t room)
{
    (void)conf, (void)problem, (void)room;
    return rd_kafka_interceptor_add_on_response_received(kafka, "zipchain", on_response, throttle);
}

void consumer_throttle_install(consumer_fetch_throttle *throttle, rd_kafka_conf_t *conf)
{
    *throttle = (consumer_fetch_throttle){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    rd_kafka_conf_interceptor_add_on_new(conf, "zipchain", on_new, throttle);
}
