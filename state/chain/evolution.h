/* Schema evolution: goes through each origin's layouts and DDL in the log's order, and finds what
 * its columns are called in the files, and when one came or came again. An origin here is
 * that of the slots, so a renamed table goes on as it was. Pure. */
#ifndef STATE_CHAIN_EVOLUTION_H
#define STATE_CHAIN_EVOLUTION_H

#include "base/arena.h"
#include "state/chain/evolution_types.h"
#include "state/chain/timeline.h"

/* Borrows the timeline. */
void state_evolution_init(state_evolution *, const state_timeline *);
void state_evolution_free(state_evolution *);

/* Of all that bears on a date's rows. Zero while no DDL counts and nothing has come again. */
uint64_t state_evolution_digest(const state_evolution *, const state_source_catalog *,
                                base_date date);

/* Whether a column comes again on that date. */
bool state_evolution_resets(const state_evolution *, base_date date);

/* The origin's first addition of a column that DDL shows, or NULL. */
const state_addition *state_evolution_addition(const state_evolution *, uint32_t origin,
                                               const char *name);

#endif
