/* Moves a table from one instance of a cluster to another. The table must be closed. Any thread may
 * call, but one at a time for a table. All but service_cede_table block on the output store. */
#ifndef SERVICE_CLUSTER_TAKEOVER_H
#define SERVICE_CLUSTER_TAKEOVER_H

#include <stdatomic.h>

#include "config/options.h"
#include "storage/claim.h"

/* Claims the table, and brings its state up to date: from the checkpoint or, without a sound one,
 * from the published files. */
BASE_MUST_USE bool service_take_over(const config_options *options, const char *table,
                                     const atomic_bool *cancelled, storage_claim *claim,
                                     base_error *err);

/* For a command that has locked the table. Fails, naming the owner, if another instance has the
 * last claim. Else takes the table over, unless this state has that claim. */
BASE_MUST_USE bool service_check_owner(const config_options *options, const char *table,
                                       base_error *err);

/* Stores another instance's report of the table as the local one. If that instance has a later
 * claim, also removes the local state, whose rows `zipchain erase` would no longer reach. */
BASE_MUST_USE bool service_cede_table(const config_options *options, const char *table,
                                      const json_t *report, base_error *err);

#endif
