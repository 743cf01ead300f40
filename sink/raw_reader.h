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
    format_files files;
    const bool *wanted; /* for each column, or NULL for all */

    const schema_value *row; /* the current one, or NULL */

    bool owns_lists;
    format_search probe; /* zero unless it searches */
    size_t file;
    format_rows *part;
    uint64_t rows_read; /* of the part */
} sink_raw_reader;

/* `folder` is the date's. Borrows its manifest. Free the reader also after a failure. */
BASE_MUST_USE bool sink_raw_reader_open(sink_raw_reader *reader, const char *folder,
                                        const json_t *manifest, bool closed, base_error *err);
/* Comes before the first row. From here on there are only the rows that the probe seeks. */
BASE_MUST_USE bool sink_raw_reader_seek(sink_raw_reader *reader, format_search probe,
                                        base_error *err);
BASE_MUST_USE bool sink_raw_reader_next(sink_raw_reader *reader, base_error *err);
/* Returns false, and blames the current row's part: for damage if it has any, which is the likelier
 * cause, and else for `fault`, which is the rest of a sentence. */
bool sink_raw_reader_refuse(sink_raw_reader *reader, const char *fault, base_error *err);
/* The number of a column, or SIZE_MAX. */
size_t sink_raw_reader_column(const sink_raw_reader *reader, const char *name);
/* Accepts a zeroed reader. */
void sink_raw_reader_free(sink_raw_reader *reader);

#endif
