/* Checks a table's published files against their manifests, each other and the state. Confined to
 * the runtime's thread. */
#ifndef ADMIN_INSPECT_VERIFY_H
#define ADMIN_INSPECT_VERIFY_H

#include "admin/inspect/findings.h"
#include "table/runtime.h"

/* The caller must have exclusive use of the table. Each fault becomes a finding, in order of dates;
 * failure means that the check itself could not be done. Free the findings in either case. */
BASE_MUST_USE bool admin_verify(table_runtime *runtime, const char *table, admin_findings *findings,
                                base_error *err);

/* The folder for a verification's temporary rows. The caller owns the path. */
char *admin_verify_scratch(const config_options *options, const char *table);

#endif
