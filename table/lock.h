/* Which tables are in the hands of a command. A loan is a lock on one byte of STATE/loans, so it
 * ends with the process that took it, and outlasts any service. The service opens no table that is
 * on loan; cli/control.h makes it close one that it has open. Any thread may call these. */
#ifndef TABLE_LOCK_H
#define TABLE_LOCK_H

#include "config/options.h"

/* The loan lasts until *fd is closed. While another has it, this says so in the log and waits. The
 * state folder must exist. */
BASE_MUST_USE bool consumer_loan_take(const consumer_options *options, const char *table, int *fd,
                                      base_error *err);

bool consumer_is_on_loan(const consumer_options *options, const char *table);

#endif
