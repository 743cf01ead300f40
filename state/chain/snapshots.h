/* Groups snapshot reads into snapshots, and drops an unfinished snapshot that a later one replaces.
 * A part of the timeline. */
#ifndef STATE_CHAIN_SNAPSHOTS_H
#define STATE_CHAIN_SNAPSHOTS_H

#include "state/chain/timeline_types.h"

/* Fills `snapshots`, and sets the floors of their substreams and the starts of their origins. */
void state_find_snapshots(state_timeline *timeline);

#endif
