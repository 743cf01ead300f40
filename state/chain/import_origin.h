/* Which of a key's slots a change goes to. A part of the fold.
 *
 * An imported row that names no origin takes the key's live one. With none, it is ownerless until
 * an origin touches the key. An ownerless slot has the highest stamp of its head. */
#ifndef STATE_CHAIN_IMPORT_ORIGIN_H
#define STATE_CHAIN_IMPORT_ORIGIN_H

#include "state/chain/change.h"
#include "state/chain/head.h"
#include "state/chain/source_catalog.h"

/* The origin's slot, which it adds if need be. That moves the others. */
state_slot *state_head_need_slot(const state_source_catalog *catalog, state_head *head,
                                 uint32_t origin);

/* The slot that the origin would have after touching the key, or NULL. */
const state_slot *state_head_slot_for(const state_source_catalog *catalog, const state_head *head,
                                      uint32_t origin);

/* Gives the ownerless slot, if there is one, to the earliest of the changes that has an origin. */
void state_head_assign_origin(const state_source_catalog *catalog, state_head *head,
                              const state_changes *changes);

/* Applies a change that names no origin, unless the key has a later one. */
void state_head_import(const state_source_catalog *catalog, state_head *head,
                       const state_change *change);

#endif
