/* Sends this instance's status messages (service/cluster/status_reader.h). Confined to one
 * thread. */
#ifndef SERVICE_CLUSTER_STATUS_WRITER_H
#define SERVICE_CLUSTER_STATUS_WRITER_H

#include "consumer/handle.h"

typedef struct {
    rd_kafka_t *kafka;
    char *topic;
    rd_kafka_resp_err_t outcome; /* of the latest delivery report */
} service_status_writer;

/* Sends no request. It must not move afterwards. Close it also after a failure. */
BASE_MUST_USE bool service_status_writer_open(service_status_writer *status_writer,
                                              const config_options *options, base_error *err);
/* Accepts a zeroed writer. Waits briefly for messages in flight. */
void service_status_writer_close(service_status_writer *status_writer);

/* Does not wait. Fails with BASE_UNAVAILABLE while status messages do not arrive. */
BASE_MUST_USE bool service_status_writer_send(service_status_writer *status_writer,
                                              const json_t *status, base_error *err);

#endif
