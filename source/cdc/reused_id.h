/* Chooses a record's schema when a rebuilt registry has reused its id for another schema. Pure. */
#ifndef SOURCE_CDC_REUSED_ID_H
#define SOURCE_CDC_REUSED_ID_H

#include "schema/registry/versions.h"
#include "source/cdc/plan.h"

/* The result of decoding a datum with one of the id's schemas. */
typedef struct {
    const source_plan *plan; /* NULL if it does not fit */
    base_buffer row;
} source_reading;

/* Takes a reading for each version. Returns the index of the version that wrote the record, or of
 * the current one if none fits. Sets *ambiguous if another version, of unknown age, also fits and
 * gives a different row. */
size_t source_choose_version(const schema_versions *versions, const source_reading *readings,
                             const schema_record *record, bool *ambiguous);

#endif
