/* The consuming loop: surveys the topics, feeds each table, and keeps memory within its budget.
 * Confined to the thread that runs it. */
#ifndef SERVICE_SERVICE_H
#define SERVICE_SERVICE_H

#include <jansson.h>

#include "config/options.h"

typedef struct consumer_service consumer_service;

typedef struct {
    /* With a date: read the topics to their ends, publish up to it, and return. Else
     * BASE_DATE_NEVER. */
    base_date until;
    bool assume_complete;
    /* Called several times a second, and may lend tables. The service stops when it gives false. */
    bool (*go_on)(void *context, consumer_service *service);
    void *context;
} consumer_errand;

/* The caller holds the locks of the state and the output. If a table falls short of `until`, fails
 * with BASE_HELD or BASE_NOT_YET, having logged each such table. */
BASE_MUST_USE bool consumer_service_run(const consumer_options *options,
                                        const consumer_errand *errand, base_error *err);

/* Saves and closes a table, which stays closed while it is on loan (table/lock.h). */
void consumer_service_lend(consumer_service *service, const char *table);

/* Where things stand: whether Kafka has been `surveyed`, any `outage`, and under `tables` each
 * report with its `lag` and `lent`. The caller owns it, and may hand it to another thread. */
json_t *consumer_service_overview(const consumer_service *service);

#endif
