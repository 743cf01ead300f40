/* Which schema a record is in, if a rebuilt registry has given its id to another one. Pure. */
#ifndef SOURCE_CDC_REUSED_ID_H
#define SOURCE_CDC_REUSED_ID_H

#include "schema/registry/versions.h"
#include "source/cdc/plan.h"

/* What a datum reads as in one version. */
typedef struct {
    const source_plan *plan; /* NULL if it does not fit */
    base_buffer row;
} source_reading;

/* Takes a reading for each version, and returns the number of the right one; the current one if
 * none fits. Sets *ambiguous if another could be right too, and reads differently. */
size_t source_choose_version(const schema_versions *versions, const source_reading *readings,
                             const schema_record *record, bool *ambiguous);

#endif
