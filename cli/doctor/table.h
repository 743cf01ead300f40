/* Describes one table from its trial, with the holds to come and the risks that no hold catches.
 * For the main thread. */
#ifndef CLI_DOCTOR_TABLE_H
#define CLI_DOCTOR_TABLE_H

#include "admin/doctor/dry_run.h"

/* `retentions` is as consumer_retention_ask fills it. Adds to `table`, a member of the report. */
void cli_examine_table(const consumer_options *options, const consumer_trial *trial,
                       const json_t *retentions, json_t *table);

#endif
