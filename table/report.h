/* status.json: where a table stands, for commands that take no lock. docs/commands.md describes it.
 * Any thread may call. */
#ifndef TABLE_REPORT_H
#define TABLE_REPORT_H

#include "table/table.h"

/* The caller owns the report. The table must not be busy. */
json_t *consumer_report_of(const consumer_table *table, const state_hold *hold);

/* Its member `hold`. The caller owns it. */
json_t *consumer_report_hold(const state_hold *hold);

/* One that has only the table's name. The caller owns it. */
json_t *consumer_report_blank(const char *table);

/* The stored report, or a blank one. The caller owns it. */
json_t *consumer_report_load(const consumer_options *options, const char *table);
BASE_MUST_USE bool consumer_report_store(const consumer_options *options, const char *table,
                                         const json_t *report, base_error *err);

#endif
