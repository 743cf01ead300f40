/* What becomes of tables whose topics Kafka no longer lists. A topic that was deleted looks just
 * like one that is hidden by a lost right to read it. Confined to the consuming thread. */
#ifndef SERVICE_UNLISTED_H
#define SERVICE_UNLISTED_H

#include "service/scheduler.h"

/* Gives a steward to each table that only the state knows of, and that the settings still lead a
 * topic to. False if one was on loan, so that this must be done again. */
bool consumer_unlisted_find_tables(consumer_staff *staff, const consumer_survey *survey);

/* For an open table: opens a gap for each topic that it needs and the survey lacks, and withdraws
 * that of any other. */
void consumer_unlisted_review(consumer_steward *steward, const consumer_survey *survey);

#endif
