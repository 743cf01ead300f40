/* Checks the chain over a run of dates, and its open rows against the state. Confined to the thread
 * that has the table. */
#ifndef ADMIN_INSPECT_AUDIT_H
#define ADMIN_INSPECT_AUDIT_H

#include "admin/inspect/findings.h"
#include "sink/scan/as_of_scan.h"
#include "state/chain/options.h"
#include "state/table.h"

/* Zero it, then set the first group of fields, and those of the walk but for its rules. */
typedef struct {
    consumer_findings *findings;
    base_date last;
    const state_ledger *ledger; /* NULL unless the heads are those of `last` */
    const state_options *options;
    sink_walk walk;

    sink_shape shape;
    bool broken;
} consumer_audit;

/* Leaves nothing to free. After a failure, `walk.failed` says whether a date caused it. */
BASE_MUST_USE bool consumer_audit_run(consumer_audit *audit, base_error *err);

#endif
