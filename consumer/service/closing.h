/* Which of a table's dates may close, on the evidence of its partitions. Confined to the consuming
 * thread. */
#ifndef CONSUMER_SERVICE_CLOSING_H
#define CONSUMER_SERVICE_CLOSING_H

#include "consumer/service/feed.h"

typedef struct {
    base_date last;     /* the last date that may close */
    const char *reason; /* what the one after it waits for, as a word for monitors */
    char obstacle[512]; /* and for people */
} consumer_closing;

void consumer_find_closing(consumer_table *table, const consumer_feeds *feeds,
                           const consumer_routes *routes, const state_timeline *timeline,
                           consumer_closing *closing);

#endif
