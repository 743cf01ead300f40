/* Stores and copies what a table's topics have shown (state/chain/source_catalog.h), as JSON. Pure.
 */
#ifndef STATE_CHAIN_CATALOG_JSON_H
#define STATE_CHAIN_CATALOG_JSON_H

#include <jansson.h>

#include "state/chain/source_catalog.h"

/* `to` need not be initialised. */
void state_roster_copy(const state_roster *from, state_roster *to);

json_t *state_roster_save(const state_roster *roster);

/* Fills an empty roster, which must be freed also after a failure. */
BASE_MUST_USE bool state_roster_load(const json_t *saved, state_roster *roster);

#endif
