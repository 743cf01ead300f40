/* What schema evolution finds: the published names of columns, and when each column was added. */
#ifndef STATE_CHAIN_EVOLUTION_TYPES_H
#define STATE_CHAIN_EVOLUTION_TYPES_H

#include "base/arena.h"
#include "state/chain/column_log.h"

/* The published names of a substream's columns. A substream has a later naming if renames have led
 * back to its layout, in which the same names now stand for other columns. */
typedef struct state_naming {
    uint32_t substream, origin;
    base_date date;
    base_bytes stamp; /* it is for the rows from here on */
    bool later;
    const char **names; /* for each of the layout's */
    bool aliased;       /* they are not what the settings alone would give */
    /* The one in use just before, if the origin had gone back to an earlier layout; else NULL. */
    const struct state_naming *returned;
} state_naming;

/* An origin gets a column. */
typedef struct {
    uint32_t origin;
    const char *name;
    base_date date;
    /* Empty the first time. Else the column had been dropped, and rows up to this stamp have a
     * value that is no longer there. */
    base_bytes stale;
    base_bytes back; /* it was there again by this stamp, so earlier rows without it get it too */
    const state_column_ddl *ddl;        /* that added it, or NULL */
    const schema_layout_column *source; /* in the date's first layout with it, or NULL */
    bool default_changed;               /* between those two */
} state_addition;

/* Covers all dates, so that a statement counts for the rows after it whatever their dates. */
typedef struct {
    BASE_ARRAY(state_naming) namings; /* by date, then stamp */
    BASE_ARRAY(state_addition)
    additions;                    /* an origin's in order; a first one only if DDL shows it */
    BASE_ARRAY(const char *) key; /* the published names of the key's columns */
    base_arena memory;
} state_evolution;

#endif
