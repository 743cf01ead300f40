/* Reads the rows of a file to import: CSV or TSV with a header, Hive or Sqoop text, gzip of those,
 * or an Avro container. The format is detected from the content. Confined to one thread at a time.
 *
 * Bad content is BASE_INVALID, and the message names the file, line, column and value. Such a
 * message is for the person who ran the command: never log it. */
#ifndef SOURCE_FILE_FILE_H
#define SOURCE_FILE_FILE_H

#include "schema/layout.h"
#include "schema/value.h"
#include "source/file/options.h"

typedef struct source_file source_file;

/* Appends `path` if it is a file; else the data files under it, in the order of their names. */
BASE_MUST_USE bool source_file_list(const char *path, base_strings *files, base_error *err);

/* Borrows the options. The caller owns *out, which is NULL on failure. Messages call the options
 * --columns, --delimiter, --null, --verbatim and --escaped; a bad one is BASE_USAGE. */
BASE_MUST_USE bool source_file_open(const char *path, const source_file_options *options,
                                    source_file **out, base_error *err);
/* Accepts NULL. */
void source_file_close(source_file *file);

/* The columns, named as in the file. A text file's are all strings. An empty file may have none. */
const schema_layout *source_file_layout(const source_file *file);
/* Whether the layout's types come from the file. */
bool source_file_is_typed(const source_file *file);

/* Adds the file's column with this index to each row that is returned, converted to `type`. Call it
 * for each column that is wanted, before the first row is read. */
void source_file_select(source_file *file, size_t column, schema_type type);

/* Points *row at the selected values, valid until the next call, or at NULL after the last row. A
 * value fits its type, except that a timestamp with a zone stays an instant. After a failure the
 * file may only be closed. */
BASE_MUST_USE bool source_file_next(source_file *file, const schema_value **row, base_error *err);

/* The line on which the last row began, or in a container that row's number; from 1. */
uint64_t source_file_line(const source_file *file);
/* How much of the file, as it is stored, has been read. */
uint64_t source_file_bytes_read(const source_file *file);

#endif
