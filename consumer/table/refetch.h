/* Reads the unreadable records that a checkpoint has left out from Kafka again. Confined to the
 * thread that has the table. */
#ifndef CONSUMER_TABLE_REFETCH_H
#define CONSUMER_TABLE_REFETCH_H

#include "consumer/table/intake.h"

/* Adds those that Kafka still has to the journal, without committing. If none is missing, it does
 * not ask Kafka. */
BASE_MUST_USE bool consumer_refetch_rejects(consumer_intake *intake, state_ledger *ledger,
                                            base_error *err);

#endif
