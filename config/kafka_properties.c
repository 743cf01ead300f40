#include "config/kafka_properties.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool config_kafka_set(rd_kafka_conf_t *conf, const char *name, const char *value, base_error *err)
{
    char problem[512];
    return rd_kafka_conf_set(conf, name, value, problem, sizeof problem) == RD_KAFKA_CONF_OK ||
           BASE_FAIL(err, BASE_USAGE, "%s", problem);
}

bool config_kafka_check(const char *name, const char *value, base_error *err)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    bool ok = config_kafka_set(conf, name, value, err);
    rd_kafka_conf_destroy(conf);
    return ok;
}

void config_kafka_properties(base_strings *names)
{
    char *table = NULL, *rest = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&table, &size);
    BASE_ASSERT(stream);
    rd_kafka_conf_properties_show(stream);
    fclose(stream);
    for (char *line = strtok_r(table, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        /* Headings start with a capital or a sign. */
        if (islower((unsigned char)*line)) {
            BASE_PUSH(names, base_format("%.*s", (int)strcspn(line, " "), line));
        }
    }
    free(table);
}
