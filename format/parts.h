/* Writes rows into a folder as part-00000, part-00001 and so on, each of bounded size. The same
 * rows give the same bytes. Confined to one thread at a time. */
#ifndef FORMAT_PARTS_H
#define FORMAT_PARTS_H

#include "format/format.h"
#include "schema/type.h"
#include "schema/value.h"

typedef struct sink_parts sink_parts;

/* The folder must exist. Borrows the columns until sink_parts_free. */
sink_parts *sink_parts_new(const char *folder, const schema_column *columns, size_t column_count,
                           const sink_encoding *encoding);

/* Takes a value for each column: NULL, or of the kind that the column's type stands for and
 * within its range, with a decimal at the column's scale. Keeps no pointer into the row. */
BASE_MUST_USE bool sink_parts_add(sink_parts *parts, const schema_value *row, base_error *err);

/* Says that no row follows, so that the last ones can be written while the caller does more. */
BASE_MUST_USE bool sink_parts_hurry(sink_parts *parts, base_error *err);

/* Syncs the files and the folder, and appends them to `files`: at least one, even with no rows. */
BASE_MUST_USE bool sink_parts_finish(sink_parts *parts, sink_files *files, base_error *err);

/* Accepts NULL. Unfinished files are left for the caller to remove. */
void sink_parts_free(sink_parts *parts);

#endif
