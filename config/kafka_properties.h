/* The names and values that librdkafka takes in the [kafka] section. Any thread may call. */
#ifndef CONFIG_KAFKA_PROPERTIES_H
#define CONFIG_KAFKA_PROPERTIES_H

#include <librdkafka/rdkafka.h>

#include "base/memory.h"

/* Fails with BASE_USAGE. */
BASE_MUST_USE bool config_kafka_set(rd_kafka_conf_t *conf, const char *name, const char *value,
                                    base_error *err);

/* Fails with BASE_USAGE unless librdkafka takes the property. */
BASE_MUST_USE bool config_kafka_check(const char *name, const char *value, base_error *err);

/* Appends the names of librdkafka's properties. */
void config_kafka_properties(base_strings *names);

#endif
