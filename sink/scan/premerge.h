/* Writes the result of merging several dates to temporary files, which only sink/scan reads, as one
 * layer. */
#ifndef SINK_SCAN_PREMERGE_H
#define SINK_SCAN_PREMERGE_H

#include "sink/scan/merge.h"

/* Confined to one thread at a time. */
typedef struct {
    sink_date_files
        date_files; /* borrows the read schema's names; the caller may take it once finished */
    format_parts *parts[2]; /* opened, closed */
    schema_value *row;
} sink_premerger;

/* Makes the folder. Free the premerger also after a failure. */
BASE_MUST_USE bool sink_premerger_open(sink_premerger *premerger, const sink_read_schema *schema,
                                       const char *path, base_error *err);
/* Takes the outcome for the merge's last key. */
BASE_MUST_USE bool sink_premerger_add(sink_premerger *premerger, const sink_merge *merge,
                                      base_error *err);
BASE_MUST_USE bool sink_premerger_finish(sink_premerger *premerger, base_error *err);
void sink_premerger_free(sink_premerger *premerger);

#endif
