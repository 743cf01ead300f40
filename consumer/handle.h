/* Makes librdkafka's handles from the [kafka] settings. Any thread may call it. */
#ifndef CONSUMER_HANDLE_H
#define CONSUMER_HANDLE_H

#include <librdkafka/rdkafka.h>

#include "config/options.h"

/* A list of properties ends with one whose name is NULL. */
typedef struct {
    const char *name, *value;
} consumer_property;

/* The value that the user gave a property, or else `default_value`. */
const char *consumer_property_value(const config_options *options, const char *name,
                                    const char *default_value);

/* Creates a consumer, and takes ownership of `conf`. The user's properties override `tuned`, and
 * `fixed` overrides both; the user's group.id is left out. The caller owns *out, which is NULL
 * after a failure. A setting that librdkafka refuses is BASE_USAGE. */
BASE_MUST_USE bool consumer_handle_new(const config_options *options, rd_kafka_conf_t *conf,
                                       const consumer_property *tuned,
                                       const consumer_property *fixed, rd_kafka_t **out,
                                       base_error *err);
/* The same, for a handle that produces. */
BASE_MUST_USE bool consumer_producer_new(const config_options *options, rd_kafka_conf_t *conf,
                                         const consumer_property *fixed, rd_kafka_t **out,
                                         base_error *err);

/* Destroys a handle, and accepts NULL. librdkafka may wait forever for a broker or for DNS, so
 * after a few seconds this returns false and leaves the work to a detached thread. Whatever the
 * handle's callbacks use must then never be freed. */
bool consumer_handle_close(rd_kafka_t *kafka);
/* The same, for a handle that must first leave its consumer group. */
bool consumer_handle_leave(rd_kafka_t *kafka);

#endif
