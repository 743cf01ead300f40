/* Handles tables whose topics Kafka no longer lists. A deleted topic looks just like one that a
 * lost ACL hides. Confined to the consuming thread. */
#ifndef SERVICE_UNLISTED_H
#define SERVICE_UNLISTED_H

#include "service/scheduler.h"

/* Adds a task for each table that only the state knows of, if the settings still route one of its
 * unlisted topics to it. False if a command had a table locked, so that this must be repeated. */
bool service_unlisted_find_tables(service_scheduler *scheduler,
                                  const consumer_offset_listing *listing);

/* For an open table: adds a gap for each topic that the table needs and the listing lacks, and
 * withdraws such gaps of other topics. */
void service_unlisted_review(service_table_task *task, const consumer_offset_listing *listing);

#endif
