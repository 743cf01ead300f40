/* Writes the outcome of a merge as one layer, in files that only sink/scan reads. */
#ifndef SINK_SCAN_PREMERGE_H
#define SINK_SCAN_PREMERGE_H

#include "sink/scan/merge.h"

/* Confined to one thread at a time. */
typedef struct {
    sink_edition edition; /* borrows the shape's names; the caller may take it once finished */
    sink_parts *parts[2]; /* opened, closed */
    schema_value *row;
} sink_condenser;

/* Makes the folder. Free the condenser also after a failure. */
BASE_MUST_USE bool sink_condenser_open(sink_condenser *condenser, const sink_shape *shape,
                                       const char *path, base_error *err);
/* Takes the outcome for the merge's last key. */
BASE_MUST_USE bool sink_condenser_add(sink_condenser *condenser, const sink_merge *merge,
                                      base_error *err);
BASE_MUST_USE bool sink_condenser_finish(sink_condenser *condenser, base_error *err);
void sink_condenser_free(sink_condenser *condenser);

#endif
