/* The columns of one date's files, and how each lane's rows map onto them. Pure. */
#ifndef STATE_CHAIN_OUTPUT_SCHEMA_H
#define STATE_CHAIN_OUTPUT_SCHEMA_H

#include "base/map.h"
#include "schema/cast.h"
#include "state/chain/date_rules.h"
#include "state/chain/head.h"

typedef struct {
    schema_column column;
    base_date since;       /* the first date that has it */
    schema_value fallback; /* what rows from before it read as */
    bool computed;         /* the source gave those rows values that it did not send */
    bool ignored;
    schema_kind fitting; /* see schema_fitting_kind */
} state_column;

#define STATE_NO_COLUMN UINT32_MAX

/* One layout of one origin, under one naming. */
typedef struct {
    uint32_t origin;
    const schema_layout *layout;
    base_date debut;
    bool imported;
    uint32_t *columns;           /* for each of the layout's; STATE_NO_COLUMN if it is left out */
    bool *has;                   /* for each of the catalog's */
    base_date *falls_back_until; /* likewise: the last start date of a row that takes the default */
    bool *json;                  /* likewise: the layout says that it is JSON */
    bool complete;               /* none of the layout's is left out */
    bool identical;              /* the layout's columns are the catalog's, in order */
} state_mapping;

/* The mapping of a lane's rows from a stamp on, in place of its first one. */
typedef struct {
    uint32_t lane, mapping;
    base_bytes stamp;
} state_remapping;

/* A column came again on `date`. The origin's rows up to `stale` get `value` in it, and so do those
 * up to `back` that lack it. */
typedef struct {
    uint32_t origin, column;
    base_date date;
    base_bytes stale, back;
    base_bytes value; /* as a row */
} state_reset;

typedef struct {
    const state_roster *roster;
    BASE_ARRAY(state_column) columns;
    base_map numbers; /* of those, by name */
    BASE_ARRAY(state_mapping) mappings;
    uint32_t *lane_mappings;
    BASE_ARRAY(state_remapping) remappings;
    BASE_ARRAY(state_reset) resets;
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

/* Which of its lane's namings a row has; the first is number 0. */
uint64_t state_catalog_naming(const state_catalog *catalog, uint32_t lane, base_bytes stamp);
const state_mapping *state_catalog_remapping(const state_catalog *catalog, uint32_t lane,
                                             uint64_t naming);

/* Whether any row can need state_row_migrate. */
static inline bool state_catalog_migrates(const state_catalog *catalog)
{
    return catalog->resets.count || catalog->remappings.count;
}

/* Fails with the hold for a column whose value in older rows is not known. */
BASE_MUST_USE bool state_hold_computed(const state_day *day, const char *name, base_error *err);

/* Spreads a row over the catalog's columns, as it reads in a version that starts on `start`. A
 * value that is not known is SCHEMA_MISSING. `scratch` has room for the widest layout. False if the
 * row is damaged. */
BASE_MUST_USE bool state_catalog_spread(const state_catalog *catalog, state_row row,
                                        base_date start, schema_value *scratch,
                                        schema_value *values);

#endif
