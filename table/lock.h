/* Locks a table for a command. The lock is an fcntl lock on one byte of STATE/loans, so it ends
 * with the process that took it, and is independent of any service. The service opens no locked
 * table; cli/control.h makes it close one that it has open. Any thread may call these. */
#ifndef TABLE_LOCK_H
#define TABLE_LOCK_H

#include "config/options.h"

/* The lock lasts until *fd is closed. If another process has it, this logs that and waits. The
 * state folder must exist. */
BASE_MUST_USE bool table_lock(const config_options *options, const char *table, int *fd,
                              base_error *err);

bool table_is_locked(const config_options *options, const char *table);

#endif
