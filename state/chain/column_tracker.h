/* Follows the columns of one origin after another, and notes in the evolution what becomes of them.
 * It is given an origin's rows and statements in the log's order. Pure. */
#ifndef STATE_CHAIN_COLUMN_TRACKER_H
#define STATE_CHAIN_COLUMN_TRACKER_H

#include "state/chain/alias.h"
#include "state/chain/evolution_types.h"

typedef struct {
    const char *name;
    bool published;     /* rows may have a value for it */
    base_bytes dropped; /* a stamp from while it was missing; empty unless it still is */
    size_t observed;    /* the number of the last observation that had it */
    /* Until a layout shows it: the clause that added it, and its entry among the additions. */
    const state_column_ddl *added;
    bool default_changed;
    size_t addition;
} state_tracked_column;

/* An origin's aliases as a statement left them. */
typedef struct {
    base_date date;
    state_aliases aliases;
} state_alias_version;

typedef struct {
    state_evolution *evolution;
    state_names names;
    size_t *namings; /* by substream: its latest, or SIZE_MAX */
    BASE_ARRAY(state_alias_version) alias_versions;
    size_t observations;

    uint32_t origin;
    size_t newest;           /* its latest naming, or SIZE_MAX */
    size_t current;          /* that of the layout in use */
    base_date imports_until; /* the columns that were imported before this date are known */
    state_aliases aliases;
    base_bytes renamed; /* the stamp of the last statement that changed those */
    BASE_ARRAY(state_tracked_column) columns;
    base_map numbers; /* of those, by name */
} state_column_tracker;

typedef BASE_ARRAY(const state_column_ddl *) state_clauses;

/* Borrows both. */
void state_tracker_init(state_column_tracker *, const state_timeline *, state_evolution *);
void state_tracker_free(state_column_tracker *);

/* Goes on with that origin, or starts on it. */
void state_tracker_enter(state_column_tracker *, uint32_t origin);

/* Takes a row of a substream, and returns the names of its columns. */
const char **state_tracker_name(state_column_tracker *, uint32_t substream, base_date date);
/* Takes such a row as showing which columns the table has, and which it lacks. */
void state_tracker_observe(state_column_tracker *, uint32_t substream, const char **names,
                           base_date date, base_bytes stamp);

/* Takes the clauses of one statement, of which there is at least one. */
void state_tracker_alter(state_column_tracker *, const state_clauses *);

#endif
