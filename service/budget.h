/* Keeps the unsaved changes of all tables within their share of state.memory. Confined to the
 * consuming thread. */
#ifndef SERVICE_BUDGET_H
#define SERVICE_BUDGET_H

#include "service/table_task.h"

/* Starts a job to save the largest idle batch, if memory is short. False if reading must wait for a
 * job to end. */
bool service_budget_enforce(const service_table_tasks *tasks, const config_options *options);

#endif
