/* Sends this instance's bulletins (service/cluster/status_reader.h). Confined to one thread. */
#ifndef SERVICE_CLUSTER_STATUS_WRITER_H
#define SERVICE_CLUSTER_STATUS_WRITER_H

#include "consumer/handle.h"

typedef struct {
    rd_kafka_t *kafka;
    char *topic;
    rd_kafka_resp_err_t outcome; /* of the last bulletin that has one */
} consumer_poster;

/* Sends no request. It must not move afterwards. Close it also after a failure. */
BASE_MUST_USE bool consumer_poster_open(consumer_poster *poster, const consumer_options *options,
                                        base_error *err);
/* Accepts a zeroed one. Waits briefly for what is on its way. */
void consumer_poster_close(consumer_poster *poster);

/* Does not wait. Fails with BASE_UNAVAILABLE while bulletins do not arrive. */
BASE_MUST_USE bool consumer_poster_send(consumer_poster *poster, const json_t *bulletin,
                                        base_error *err);

#endif
