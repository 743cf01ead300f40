/* Sorts out the paths that were given: which files there are, and which date each is for. Any
 * thread may call it. */
#ifndef ADMIN_IMPORT_INPUT_FILES_H
#define ADMIN_IMPORT_INPUT_FILES_H

#include "admin/import/options.h"
#include "base/date.h"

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
