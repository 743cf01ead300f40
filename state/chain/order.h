/* Which of two changes to one source table came later. Pure.
 *
 * Within a partition the offset decides, unless a change was delivered again or late. Otherwise
 * the log decides: which log each is in, and then its position. Time decides only where there is no
 * position to compare. */
#ifndef STATE_CHAIN_ORDER_H
#define STATE_CHAIN_ORDER_H

#include "state/chain/source_catalog.h"

/* Compares two stamps of the origin's source, or of imports. An empty one is the lowest. */
int state_catalog_compare(const state_source_catalog *catalog, uint32_t origin, base_bytes a,
                          base_bytes b);
/* The same for stamps that have been read, except that it is zero where their bytes decide. */
int state_catalog_compare_fields(const state_source_catalog *catalog, uint32_t origin,
                                 const state_stamp_fields *a, const state_stamp_fields *b);

/* Whether the origin's source may have failed over between a time and a later moment. */
bool state_catalog_has_failed_over(const state_source_catalog *catalog, uint32_t origin,
                                   int64_t since_us, const state_log_point *until);

/* Notes a failover of the origin's source, unless one that is known tells as much. */
void state_catalog_fail_over(state_source_catalog *catalog, uint32_t origin, base_date date,
                             const state_failover *failover);

void state_catalog_truncate(state_source_catalog *catalog, const state_truncate *truncate);

#endif
