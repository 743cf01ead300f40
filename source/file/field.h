/* Turns the cells of one text into values. It remembers how the text has spelled NULL, so as to
 * refuse what has two meanings. Confined to one thread at a time. */
#ifndef SOURCE_FILE_FIELD_H
#define SOURCE_FILE_FIELD_H

#include "source/file/file.h"
#include "source/file/split.h"

typedef struct {
    schema_dialect dialect;
    base_arena memory; /* what values borrow; the owner clears and frees it */
    base_bytes null;
    bool null_given, hive;
    bool saw_null_word, saw_null_text;
} schema_fields;

/* Borrows the options. */
schema_fields schema_fields_of(schema_dialect dialect, const schema_file_options *options);

/* The value borrows from the cell or from `memory`. The caller adds the place to an error. */
BASE_MUST_USE bool schema_fields_read(schema_fields *fields, const schema_cell *cell,
                                      schema_type type, schema_value *value, base_error *err);

#endif
