/* Decides which source table, or shard, an imported row belongs to. A part of the fold.
 *
 * An imported row that names no origin goes to the slots in which the key is live. If there is
 * none, it goes to the ownerless slot, which the first origin to change the key takes over. An
 * ownerless slot has the highest stamp of its head. */
#ifndef STATE_CHAIN_IMPORT_ORIGIN_H
#define STATE_CHAIN_IMPORT_ORIGIN_H

#include "state/chain/change.h"
#include "state/chain/head.h"
#include "state/chain/source_catalog.h"

/* Finds or adds the origin's slot. Adding invalidates pointers to the other slots. */
state_slot *state_head_need_slot(const state_source_catalog *catalog, state_head *head,
                                 uint32_t origin);

/* The slot that a change by the origin would continue: the ownerless one, else its own, else
 * NULL. */
const state_slot *state_head_slot_for(const state_source_catalog *catalog, const state_head *head,
                                      uint32_t origin);

/* Gives the ownerless slot, if there is one, to the earliest of the changes that has an origin. */
void state_head_assign_origin(const state_source_catalog *catalog, state_head *head,
                              const state_changes *changes);

/* Applies a change that names no origin, unless the key has a later one. */
void state_head_import(const state_source_catalog *catalog, state_head *head,
                       const state_change *change);

#endif
