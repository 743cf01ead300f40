/* Decides when `zipchain run --until` is over, and what its result is. Confined to the consuming
 * thread. */
#ifndef SERVICE_RUN_RESULT_H
#define SERVICE_RUN_RESULT_H

#include "service/outage.h"
#include "service/table_task.h"

bool service_all_idle(const service_table_tasks *tasks);

/* Fails once an outage, or a hook's failing, has lasted for source.timeout. */
BASE_MUST_USE bool service_check_timeout(const service_table_tasks *tasks,
                                         const service_outage *outage, base_error *err);

/* Logs each table that fell short, and fails with BASE_HELD or BASE_NOT_YET if any did. */
BASE_MUST_USE bool service_run_result(const service_table_tasks *tasks, base_date until,
                                      base_error *err);

/* A mistyped topic looks just like one that does not exist yet, so say which tables have none. */
void service_warn_of_silence(const service_table_tasks *tasks);

#endif
