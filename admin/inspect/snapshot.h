/* Writes a table as it stood at the end of a date, from its published files alone. Any thread may
 * call it. */
#ifndef ADMIN_INSPECT_SNAPSHOT_H
#define ADMIN_INSPECT_SNAPSHOT_H

#include "config/options.h"

/* BASE_NOT_YET for a date that is still to be published. */
BASE_MUST_USE bool admin_snapshot(const config_options *options, const char *table, base_date date,
                                  const char *path, uint64_t *rows, base_error *err);

#endif
