/* What becomes of tables whose topics Kafka no longer lists. A topic that was deleted looks just
 * like one that is hidden by a lost right to read it. Confined to the consuming thread. */
#ifndef SERVICE_UNLISTED_H
#define SERVICE_UNLISTED_H

#include "service/scheduler.h"

/* Gives a table task to each table that only the state knows of, and that the settings still lead a
 * topic to. False if one was locked by a command, so that this must be done again. */
bool service_unlisted_find_tables(service_scheduler *scheduler,
                                  const consumer_offset_listing *listing);

/* For an open table: opens a gap for each topic that it needs and the offset listing lacks, and
 * withdraws that of any other. */
void service_unlisted_review(service_table_task *task, const consumer_offset_listing *listing);

#endif
