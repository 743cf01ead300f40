/* How a table passes from one instance to another. The table must be closed. Any thread may call,
 * but one at a time for a table, and all but the last wait for the store. */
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

/* Takes another instance's report of the table for this one's. If that has a later claim, removes
 * the state too, which no erasure would reach any more. */
BASE_MUST_USE bool service_cede_table(const config_options *options, const char *table,
                                      const json_t *report, base_error *err);

#endif
