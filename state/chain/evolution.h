/* Schema evolution: goes through each source table's schemas and DDL in the log's order, and finds
 * what its columns are called in the files, and when each was added or re-added. Origins here are
 * slot origins (state/chain/timeline.h), so a renamed table keeps its history. Pure. */
#ifndef STATE_CHAIN_EVOLUTION_H
#define STATE_CHAIN_EVOLUTION_H

#include "base/arena.h"
#include "state/chain/evolution_types.h"
#include "state/chain/timeline.h"

/* Borrows the timeline. */
void state_evolution_init(state_evolution *, const state_timeline *);
void state_evolution_free(state_evolution *);

/* A hash of the schema changes that affect the rows of `date`. Zero while there has been no rename,
 * no ADD COLUMN, and no return of a column or layout. */
uint64_t state_evolution_digest(const state_evolution *, const state_source_catalog *,
                                base_date date);

/* Whether a dropped column is added again on that date. */
bool state_evolution_resets(const state_evolution *, base_date date);

/* The origin's first addition of a column that DDL shows, or NULL. */
const state_addition *state_evolution_addition(const state_evolution *, uint32_t origin,
                                               const char *name);

#endif
