/* Reads the closed or the opened rows of one date as they were written, through all of their parts.
 * It refuses a part that is not what the manifest describes, which may show as late as that part's
 * end. To read a date in later columns, see sink/scan/version_reader.h. Confined to one thread at a
 * time. */
#ifndef SINK_RAW_READER_H
#define SINK_RAW_READER_H

#include "format/rows.h"
#include "sink/manifest.h"

/* Either open it, or zero it and set the first four. Then it owns only `folder`. */
typedef struct {
    char *folder; /* of the parts */
    sink_columns columns;
    sink_files files;
    const bool *wanted; /* for each column, or NULL for all */

    const schema_value *row; /* the current one, or NULL */

    bool owns_lists;
    sink_probe probe; /* zero unless it searches */
    size_t file;
    sink_rows *part;
    uint64_t rows_read; /* of the part */
} sink_half;

/* `folder` is the date's. Borrows its manifest. Free the reader also after a failure. */
BASE_MUST_USE bool sink_half_open(sink_half *half, const char *folder, const json_t *manifest,
                                  bool closed, base_error *err);
/* Comes before the first row. From here on there are only the rows that the probe seeks. */
BASE_MUST_USE bool sink_half_seek(sink_half *half, sink_probe probe, base_error *err);
BASE_MUST_USE bool sink_half_next(sink_half *half, base_error *err);
/* Returns false, and blames the current row's part: for damage if it has any, which is the likelier
 * cause, and else for `fault`, which is the rest of a sentence. */
bool sink_half_refuse(sink_half *half, const char *fault, base_error *err);
/* The number of a column, or SIZE_MAX. */
size_t sink_half_column(const sink_half *half, const char *name);
/* Accepts a zeroed reader. */
void sink_half_free(sink_half *half);

#endif
