/* Reads back a part that format/parts.h wrote, in bounded memory. Trusts nothing in the file.
 * Confined to one thread at a time. */
#ifndef FORMAT_ROWS_H
#define FORMAT_ROWS_H

#include "format/format.h"
#include "schema/type.h"

typedef struct sink_rows sink_rows;

/* The file's name gives its format. The columns are those of its manifest; they are borrowed, and
 * a Parquet file that has others is refused. The caller owns *out, which is NULL on failure. */
BASE_MUST_USE bool sink_rows_open(const char *path, const schema_column *columns,
                                  size_t column_count, sink_rows **out, base_error *err);

/* The next three come before the first row, in this order, and each may be left out. */

/* Borrows a flag for each column. Those without one are not decoded, and read as NULL. */
void sink_rows_select(sink_rows *rows, const bool *wanted);

/* Says what the manifest records of the file. Damage may then show as late as sink_rows_confirm. */
BASE_MUST_USE bool sink_rows_expect(sink_rows *rows, const sink_file *file, base_error *err);

/* Skips the rows of a sorted file that are before the sought ones, and decodes few of them. *order
 * is how the next row compares, or negative if none is left. */
BASE_MUST_USE bool sink_rows_find(sink_rows *rows, const sink_probe *probe, int *order,
                                  base_error *err);

/* Points *row at a value for each column, valid until the next call, or at NULL after the last. */
BASE_MUST_USE bool sink_rows_next(sink_rows *rows, const schema_value **row, base_error *err);

/* Comes last, after sink_rows_expect. Fails unless what was read is what was written. */
BASE_MUST_USE bool sink_rows_confirm(sink_rows *rows, base_error *err);

/* Accepts NULL. */
void sink_rows_free(sink_rows *rows);

/* About how much memory reading the wanted columns of a file takes, short of huge values. */
size_t sink_rows_memory(const sink_file *file, const schema_column *columns, const bool *wanted,
                        size_t column_count);

#endif
