/* What verification has to say about one table. Confined to one thread at a time. */
#ifndef ADMIN_INSPECT_FINDINGS_H
#define ADMIN_INSPECT_FINDINGS_H

#include "sink/scan/read_schema.h"

typedef enum {
    CONSUMER_NO_REMEDY, /* it is a remark, not a fault */
    CONSUMER_REPLAY,
    CONSUMER_REPLAY_FROM_STATE,
    CONSUMER_RESTORE,
} consumer_remedy;

typedef struct {
    base_date date; /* BASE_DATE_NEVER if it is about none */
    char *text;
    uint64_t rows; /* zero unless it is about rows */
    char *key;     /* of the first of them, fit for a terminal */
    consumer_remedy remedy;
    base_date since; /* where a replay must begin */
} consumer_finding;

/* Empty when zeroed. */
typedef struct {
    BASE_ARRAY(consumer_finding) list;
    base_date first, last; /* published */
    uint64_t open_rows;
} consumer_findings;

/* The result lasts until the next is added. */
consumer_finding *consumer_find(consumer_findings *findings, base_date date, consumer_remedy remedy,
                                const char *format, ...) BASE_PRINTF(4, 5);
/* Counts a row under the finding with this date and text, which it adds if there is none. */
consumer_finding *consumer_find_row(consumer_findings *findings, base_date date,
                                    consumer_remedy remedy, const char *text,
                                    const sink_shape *shape, const schema_value *values);

/* Forgets all but the first `count`. */
void consumer_findings_cut(consumer_findings *findings, size_t count);
void consumer_findings_free(consumer_findings *findings);

/* For the commands that only come upon damage: names the date, and sends the reader to `verify`. */
void consumer_blame_date(const char *table, base_date date, base_error *err);

#endif
