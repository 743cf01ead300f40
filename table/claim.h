/* How a process comes by the right to write: the lease on output.dir, which keeps a second writer
 * from starting, and the claim on a table, which stops a former one. A cluster's instances take
 * their claims in service/cluster/takeover.h. Any thread may call, but one at a time for a table.
 */
#ifndef TABLE_CLAIM_H
#define TABLE_CLAIM_H

#include "config/options.h"
#include "storage/claim.h"
#include "storage/lease.h"

BASE_MUST_USE bool table_lease_acquire(const config_options *options, base_error *err);

/* Stores a new claim on a table's folder, and so ends every earlier one. */
BASE_MUST_USE bool table_claim_take(const config_options *options, const char *folder,
                                    storage_claim *claim, base_error *err);

typedef enum {
    TABLE_UNCLAIMED,
    TABLE_CLAIM_KEPT,
    TABLE_CLAIM_TAKEN, /* so what was read of the folder before may be out of date */
} table_claim_outcome;

/* Makes sure of the lease, and that no other state has the table's last claim. A folder that has
 * none gets one only if `writes`, so a table with nothing to publish leaves no trace. */
BASE_MUST_USE bool table_claim_ensure(const config_options *options, const char *folder,
                                      bool writes, table_claim_outcome *outcome, base_error *err);

#endif
