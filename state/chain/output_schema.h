/* The columns of one date's files, and how the rows of each source schema map onto them. Pure. */
#ifndef STATE_CHAIN_OUTPUT_SCHEMA_H
#define STATE_CHAIN_OUTPUT_SCHEMA_H

#include "base/map.h"
#include "schema/cast.h"
#include "state/chain/date_rules.h"
#include "state/chain/head.h"

typedef struct {
    schema_column column;
    base_date since;            /* the first date that has it */
    schema_value default_value; /* what rows from before it read as */
    bool computed;              /* the source gave those rows values that it did not send */
    bool ignored;
    schema_kind fitting; /* see schema_fitting_kind */
} state_column;

#define STATE_NO_COLUMN UINT32_MAX

/* How one layout of one origin, under one naming, maps onto the output columns. */
typedef struct {
    uint32_t origin;
    const schema_layout *layout;
    base_date first_date;
    bool imported;
    uint32_t *columns;         /* by layout column: its output column, or STATE_NO_COLUMN */
    bool *has;                 /* by output column: the layout has it */
    base_date *defaults_until; /* by output column: the last start date that takes the default */
    bool *json;                /* by output column: the layout says that it is JSON */
    bool complete;             /* none of the layout's columns is left out */
    bool identical;            /* the layout's columns are the output schema's, in order */
} state_mapping;

/* The mapping of a substream's rows from a stamp on, in place of its first one. */
typedef struct {
    uint32_t substream, mapping;
    base_bytes stamp;
} state_remapping;

/* A dropped column was added again on `date`. The origin's rows up to the stamp `stale` get `value`
 * in it, and so do those up to `back` that lack the column. */
typedef struct {
    uint32_t origin, column;
    base_date date;
    base_bytes stale, back;
    base_bytes value; /* encoded as a row of one value */
} state_reset;

typedef struct {
    const state_source_catalog *catalog;
    BASE_ARRAY(state_column) columns;
    base_map numbers; /* indexes into `columns`, by name */
    BASE_ARRAY(state_mapping) mappings;
    uint32_t *substream_mappings;
    BASE_ARRAY(state_remapping) remappings;
    BASE_ARRAY(state_reset) resets;
    uint32_t origin_column; /* or STATE_NO_COLUMN */
    base_strings key;
    size_t widest_layout;
    base_arena memory;
    schema_caster caster;
} state_output_schema;

/* Fails with the holds `type`, `rename` and `settings`. Free the output schema in either case. */
BASE_MUST_USE bool state_output_schema_init(state_output_schema *output_schema,
                                            const state_date_rules *rules, base_error *err);
void state_output_schema_free(state_output_schema *output_schema);

static inline const state_mapping *
state_output_schema_mapping(const state_output_schema *output_schema, uint32_t substream)
{
    return &output_schema->mappings.items[output_schema->substream_mappings[substream]];
}

/* Which of its substream's namings a row has; the first is number 0. */
uint64_t state_output_schema_naming(const state_output_schema *output_schema, uint32_t substream,
                                    base_bytes stamp);
const state_mapping *state_output_schema_remapping(const state_output_schema *output_schema,
                                                   uint32_t substream, uint64_t naming);

/* Whether any row can need state_row_migrate. */
static inline bool state_output_schema_migrates(const state_output_schema *output_schema)
{
    return output_schema->resets.count || output_schema->remappings.count;
}

/* Fails with the hold for a column whose value in older rows is not known. */
BASE_MUST_USE bool state_hold_computed(const state_date_rules *rules, const char *name,
                                       base_error *err);

/* Decodes a row into the output schema's columns, as it reads in a version that starts on `start`.
 * A value that is not known is SCHEMA_MISSING. `scratch` has room for the widest layout. False if
 * the row is damaged. */
BASE_MUST_USE bool state_output_schema_spread(const state_output_schema *output_schema,
                                              state_row row, base_date start, schema_value *scratch,
                                              schema_value *values);

#endif
