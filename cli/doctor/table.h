/* The part of `zipchain doctor` that checks one table. From a dry run on sampled records, it
 * describes the table, predicts its holds, and warns of risks that no hold catches. For the main
 * thread. */
#ifndef CLI_DOCTOR_TABLE_H
#define CLI_DOCTOR_TABLE_H

#include "admin/doctor/dry_run.h"

/* `retentions` is as consumer_retention_ask fills it. Adds to `table`, a member of the report. */
void cli_examine_table(const config_options *options, const admin_dry_run *dry_run,
                       const json_t *retentions, json_t *table);

#endif
