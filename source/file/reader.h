/* What the readers of text and of Avro have in common behind a schema_file. Confined to the file's
 * thread. */
#ifndef SOURCE_FILE_READER_H
#define SOURCE_FILE_READER_H

#include "schema/layout.h"
#include "source/file/input.h"
#include "source/file/options.h"

typedef struct schema_file schema_file;

typedef struct {
    size_t column;
    schema_type type;
} schema_selected;

typedef struct {
    /* Sets the file's `state` and fills its layout. The file is closed also after a failure. */
    bool (*open)(schema_file *file, base_error *err);
    /* Fills the file's row and sets its line, or sets *found to false. */
    bool (*next)(schema_file *file, bool *found, base_error *err);
    void (*close)(schema_file *file);
} schema_reader;

struct schema_file {
    char *path;
    const schema_file_options *options;
    schema_input input;
    const schema_reader *reader;
    void *state;
    schema_layout layout;
    BASE_ARRAY(schema_selected) selected;
    schema_value *row;
    uint64_t line;
};

extern const schema_reader schema_text_reader, schema_avro_reader;

#endif
