/* A database failover as one Kafka partition saw it: the source went on in a new log. Positions
 * compare only within one log (binlog.000900 may be followed by the new primary's binlog.000002),
 * so this tells which log a change of any partition is in. Pure. */
#ifndef STATE_CHAIN_FAILOVER_H
#define STATE_CHAIN_FAILOVER_H

#include "state/chain/stamp.h"

typedef struct {
    state_log_point last;  /* the old log's highest time and position in the partition */
    state_log_point first; /* the new log's first change there, with its own time */
    uint32_t old_server_id, new_server_id;
} state_failover;

/* Whether a change is in the new log or a later one. */
bool state_failover_precedes(const state_failover *failover, const state_log_point *point,
                             uint32_t server_id);

/* Whether the time span of `a` lies within that of `b`, so that `a` places the failover at least as
 * precisely. */
static inline bool state_failover_within(const state_failover *a, const state_failover *b)
{
    return a->last.clock_us >= b->last.clock_us && a->first.clock_us <= b->first.clock_us;
}

/* The caller owns the result. */
json_t *state_failover_save(const state_failover *failover);
BASE_MUST_USE bool state_failover_load(const json_t *saved, state_failover *failover);

#endif
