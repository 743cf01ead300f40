/* Guards what is already stored and published: against changed settings, and against an output
 * folder that the state does not know. For the thread that has the ledger. */
#ifndef TABLE_SETTINGS_GUARD_H
#define TABLE_SETTINGS_GUARD_H

#include "config/options.h"
#include "state/table.h"

/* Enters the settings in the ledger, without committing, or fails with the hold `settings`. */
BASE_MUST_USE bool consumer_history_accept(state_ledger *ledger,
                                           const consumer_table_options *table, base_error *err);

/* Fails with the hold `unknown-output` if the folder has a date that the ledger did not publish. */
BASE_MUST_USE bool consumer_history_check_output(const state_ledger *ledger,
                                                 const sink_options *output, base_error *err);
/* The same for a table that the state does not have; any other passes. So does a cluster's, which
 * its next owner restores. It takes no lock. */
BASE_MUST_USE bool consumer_history_check_stateless(const consumer_options *options,
                                                    const char *table, base_error *err);

#endif
