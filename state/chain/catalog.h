/* The columns of one date's files, and how each lane's rows map onto them. Pure. */
#ifndef STATE_CHAIN_CATALOG_H
#define STATE_CHAIN_CATALOG_H

#include "schema/cast.h"
#include "state/chain/day.h"
#include "state/chain/head.h"

typedef struct {
    schema_column column;
    base_date since;       /* the first date that has it */
    schema_value fallback; /* what rows from before it read as */
    bool ignored;
    schema_kind fitting; /* see schema_fitting_kind */
} state_column;

#define STATE_NO_COLUMN UINT32_MAX

/* One layout of one origin. */
typedef struct {
    uint32_t origin;
    const schema_layout *layout;
    base_date debut;
    bool imported;
    uint32_t *columns;           /* for each of the layout's; STATE_NO_COLUMN if it is left out */
    bool *has;                   /* for each of the catalog's */
    base_date *falls_back_until; /* likewise: the last start date of a row that takes the default */
    bool complete;               /* none of the layout's is left out */
    bool identical;              /* the layout's columns are the catalog's, in order */
} state_mapping;

typedef struct {
    BASE_ARRAY(state_column) columns;
    BASE_ARRAY(state_mapping) mappings;
    uint32_t *lane_mappings;
    uint32_t origin_column; /* or STATE_NO_COLUMN */
    base_strings key;
    size_t widest_layout;
    base_arena memory;
    schema_caster caster;
} state_catalog;

/* Fails with the holds `type`, `rename` and `settings`. Free the catalog in either case. */
BASE_MUST_USE bool state_catalog_init(state_catalog *catalog, const state_day *day,
                                      base_error *err);
void state_catalog_free(state_catalog *catalog);

static inline const state_mapping *state_catalog_mapping(const state_catalog *catalog,
                                                         uint32_t lane)
{
    return &catalog->mappings.items[catalog->lane_mappings[lane]];
}

/* Spreads a row over the catalog's columns, as it reads in a version that starts on `start`.
 * `scratch` has room for the widest layout. False if the row is damaged. */
BASE_MUST_USE bool state_catalog_spread(const state_catalog *catalog, state_row row,
                                        base_date start, schema_value *scratch,
                                        schema_value *values);

#endif
