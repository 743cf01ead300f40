/* Records how each source table's columns changed (state/chain/column_log.h), in the order of its
 * log. Pure. */
#ifndef STATE_CHAIN_CATALOG_COLUMNS_H
#define STATE_CHAIN_CATALOG_COLUMNS_H

#include "state/chain/source_catalog.h"

/* Notes an action with a column verb, unless it is known: then it returns false. With the date
 * BASE_DATE_ALWAYS, or one before the horizon, it only supplies a default. */
bool state_catalog_column_ddl(state_source_catalog *catalog, uint32_t origin,
                              const schema_ddl_action *action, base_date date,
                              const state_stamp *stamp);

/* For each row in a substream that is streamed. */
void state_catalog_note_row(state_source_catalog *catalog, uint32_t substream, bool read,
                            base_date date, const state_stamp *stamp,
                            const state_stamp_fields *fields);

/* The latest rows that are the first since a change of substream or a statement, which tell all,
 * and any from `horizon` on, which a late change may make the first. The caller frees the items. */
state_latest_rows state_catalog_latest_rows(const state_source_catalog *catalog, base_date horizon);

/* The member "columns" of the stored source catalog, with those latest rows. It is loaded last. */
json_t *state_catalog_save_columns(const state_source_catalog *catalog, base_date horizon);

BASE_MUST_USE bool state_catalog_load_columns(const json_t *saved, state_source_catalog *catalog);

#endif
