/* Surveys Kafka every few seconds on a thread of its own, and gives each table the partitions and
 * the end offsets that it finds. Confined to the consuming thread. */
#ifndef SERVICE_METADATA_POLLER_H
#define SERVICE_METADATA_POLLER_H

#include "base/async_task.h"
#include "service/ddl_reader.h"
#include "service/scheduler.h"

typedef struct {
    base_aide aide;
    consumer_survey survey;
    consumer_ddl_reader ddl;
    bool surveyed, answered; /* ever; the last time */
    bool has_all_tables;     /* also those that only the state knows of */
    int64_t due_ms;          /* on the steady clock */
    int64_t rested_ms;       /* the earliest time for a survey that is asked for */
} consumer_scout;

/* The scout must not move afterwards. */
BASE_MUST_USE bool consumer_scout_start(consumer_scout *scout, const consumer_estate *estate,
                                        base_error *err);
/* How long it is until the next survey. */
int64_t consumer_scout_rest_ms(const consumer_scout *scout, const consumer_staff *staff);
/* Applies a survey that has ended, and starts one that is due. */
void consumer_scout_tend(consumer_scout *scout, consumer_staff *staff);
/* Accepts a zeroed scout. Waits for its survey. */
void consumer_scout_stop(consumer_scout *scout);

#endif
