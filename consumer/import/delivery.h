/* Sorts out the paths that were given: which files there are, and which date each is for. Any
 * thread may call it. */
#ifndef CONSUMER_IMPORT_DELIVERY_H
#define CONSUMER_IMPORT_DELIVERY_H

#include "base/date.h"
#include "consumer/import/options.h"

typedef struct {
    base_date date; /* BASE_DATE_NEVER for a chain that was given none */
    base_strings files;
} consumer_delivery_day;

/* Empty when zeroed. */
typedef struct {
    BASE_ARRAY(consumer_delivery_day) days; /* in order; at least one */
    bool snapshots;                         /* they are folders of daily snapshots */
    uint64_t bytes;
} consumer_delivery;

/* Fills an empty delivery. Free it also after a failure. */
BASE_MUST_USE bool consumer_delivery_find(const consumer_import_options *options,
                                          consumer_delivery *delivery, base_error *err);
void consumer_delivery_free(consumer_delivery *delivery);

#endif
