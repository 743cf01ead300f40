/* Saves, loads and copies a table's source metadata (state/chain/source_catalog.h) as JSON.
 * Pure. */
#ifndef STATE_CHAIN_CATALOG_JSON_H
#define STATE_CHAIN_CATALOG_JSON_H

#include <jansson.h>

#include "state/chain/source_catalog.h"

/* `to` need not be initialised. */
void state_catalog_copy(const state_source_catalog *from, state_source_catalog *to);

json_t *state_catalog_save(const state_source_catalog *catalog);

/* Fills an empty source catalog, which must be freed also after a failure. */
BASE_MUST_USE bool state_catalog_load(const json_t *saved, state_source_catalog *catalog);

#endif
