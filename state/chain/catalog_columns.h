/* Records how each source table's columns changed (state/chain/column_log.h), in the order of its
 * log. Pure. */
#ifndef STATE_CHAIN_CATALOG_COLUMNS_H
#define STATE_CHAIN_CATALOG_COLUMNS_H

#include "state/chain/source_catalog.h"

/* Notes an action with a column verb, unless it is known: then it returns false. With the date
 * BASE_DATE_ALWAYS, or one before the horizon, it only supplies a default. */
bool state_roster_column_ddl(state_roster *roster, uint32_t origin, const schema_ddl_action *action,
                             base_date date, const state_stamp *stamp);

/* For each row in a lane that is streamed. */
void state_roster_raise_watermark(state_roster *roster, uint32_t lane, bool read, base_date date,
                                  const state_stamp *stamp, const state_stamp_fields *fields);

/* The watermarks that are the first since a change of lane or a statement, which tell all, and any
 * from `horizon` on, which a late change may make the first. The caller frees the items. */
state_watermarks state_roster_watermarks(const state_roster *roster, base_date horizon);

/* The member "columns" of the stored roster, with those watermarks. It is loaded last. */
json_t *state_roster_save_columns(const state_roster *roster, base_date horizon);

BASE_MUST_USE bool state_roster_load_columns(const json_t *saved, state_roster *roster);

#endif
