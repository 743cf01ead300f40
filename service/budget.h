/* Keeps the batches of all tables within their share of state.memory. Confined to the consuming
 * thread. */
#ifndef SERVICE_BUDGET_H
#define SERVICE_BUDGET_H

#include "service/table_task.h"

/* Has the largest batches saved. False if reading must wait for a job to end. */
bool consumer_budget_relieve(const consumer_stewards *stewards, const consumer_options *options);

#endif
