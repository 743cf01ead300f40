/* Which of two changes to one source table came later. Pure. */
#ifndef STATE_CHAIN_ORDER_H
#define STATE_CHAIN_ORDER_H

#include "state/chain/roster.h"

/* Compares two stamps of the origin's source, or of imports. An empty one is the lowest. */
static inline int state_roster_compare(const state_roster *roster, uint32_t origin, base_bytes a,
                                       base_bytes b)
{
    (void)roster;
    (void)origin;
    return base_bytes_compare(a, b);
}

#endif
