/* Gathers what decides whether a table's dates may close. Confined to the consuming thread. */
#ifndef CONSUMER_SERVICE_CLOSING_H
#define CONSUMER_SERVICE_CLOSING_H

#include "consumer/service/close_policy.h"
#include "consumer/service/feed.h"

/* Leaves `until` and `assume_complete` to the caller, who frees the inputs. The table must not be
 * busy. */
consumer_close_facts consumer_close_facts_of(consumer_table *table, const consumer_feeds *feeds,
                                             const consumer_routes *routes,
                                             const state_timeline *timeline);

#endif
