/* What the commands that repair a table share: locking it, and telling what came of it. For the
 * main thread. */
#ifndef CLI_REPAIR_H
#define CLI_REPAIR_H

#include "admin/repair/repair.h"
#include "cli/command.h"

/* Begins the repair, which the caller ends. */
typedef bool cli_repair_step(void *context, admin_repair *repair, table_runtime *runtime,
                             const char *table, base_error *err);

/* Of the output. Only a writer is refused beside another state's service. */
typedef enum {
    CLI_READ_WRITE,
    CLI_READ_ONLY,
} cli_access;

/* Locks the table for the step. Fails with BASE_HELD if the table is held after it. */
BASE_MUST_USE bool cli_repair(const config_options *options, const char *table,
                              cli_repair_step *step, void *context, base_error *err);
/* Goes on after a failure, and ends with the gravest. */
BASE_MUST_USE bool cli_repair_each(const config_options *options, const base_strings *tables,
                                   cli_access access, cli_repair_step *step, void *context,
                                   base_error *err);

/* Prints a line for each date that changed, or would have. */
void cli_print_effects(const admin_repair *repair);

#endif
