/* When a run with an end date is over, and how it went. Confined to the consuming thread. */
#ifndef SERVICE_RUN_RESULT_H
#define SERVICE_RUN_RESULT_H

#include "service/outage.h"
#include "service/table_task.h"

bool consumer_all_at_rest(const consumer_stewards *stewards);

/* Fails once an outage, or a hook's failing, has lasted for source.timeout. */
BASE_MUST_USE bool consumer_check_patience(const consumer_stewards *stewards,
                                           const consumer_outage *outage, base_error *err);

/* Logs each table that fell short, and fails with BASE_HELD or BASE_NOT_YET if any did. */
BASE_MUST_USE bool consumer_verdict(const consumer_stewards *stewards, base_date until,
                                    base_error *err);

/* A mistyped topic looks just like one that does not exist yet, so say which tables have none. */
void consumer_warn_of_silence(const consumer_stewards *stewards);

#endif
