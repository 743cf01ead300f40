/* Records each source table's column DDL and schema changes, so that they can be applied in the
 * order of its log. See state/chain/column_log.h. Pure. */
#ifndef STATE_CHAIN_CATALOG_COLUMNS_H
#define STATE_CHAIN_CATALOG_COLUMNS_H

#include "state/chain/source_catalog.h"

/* Records one column clause of an ALTER TABLE. Returns false if it is a redelivery. A clause that
 * is dated BASE_DATE_ALWAYS, or before the horizon, only supplies a default. */
bool state_catalog_column_ddl(state_source_catalog *catalog, uint32_t origin,
                              const schema_ddl_action *action, base_date date,
                              const state_stamp *stamp);

/* Call for each row of a streamed substream. Keeps the highest stamp of each date. `read` is true
 * for a row of an incremental snapshot. */
void state_catalog_note_row(state_source_catalog *catalog, uint32_t substream, bool read,
                            base_date date, const state_stamp *stamp,
                            const state_stamp_fields *fields);

/* The latest rows that schema evolution needs: the first after each switch of substream or DDL
 * statement. Those from `horizon` on are kept too, since a late change may yet make one of them
 * such a first. The caller frees the items. */
state_latest_rows state_catalog_latest_rows(const state_source_catalog *catalog, base_date horizon);

/* The member "columns" of the stored source catalog, with only those latest rows. Load it after the
 * origins and substreams, to which it refers. */
json_t *state_catalog_save_columns(const state_source_catalog *catalog, base_date horizon);

BASE_MUST_USE bool state_catalog_load_columns(const json_t *saved, state_source_catalog *catalog);

#endif
