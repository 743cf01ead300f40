/* The interface that the text reader and the Avro reader implement behind a source_file. Confined
 * to the file's thread. */
#ifndef SOURCE_FILE_READER_H
#define SOURCE_FILE_READER_H

#include "schema/layout.h"
#include "source/file/input.h"
#include "source/file/options.h"

typedef struct source_file source_file;

typedef struct {
    size_t column;
    schema_type type;
} source_selected;

typedef struct {
    /* Sets the file's `state` and fills its layout. The file is closed also after a failure. */
    bool (*open)(source_file *file, base_error *err);
    /* Fills the file's row and sets its line, or sets *found to false. */
    bool (*next)(source_file *file, bool *found, base_error *err);
    void (*close)(source_file *file);
} source_reader;

struct source_file {
    char *path;
    const source_file_options *options;
    source_input input;
    const source_reader *reader;
    void *state;
    schema_layout layout;
    BASE_ARRAY(source_selected) selected;
    schema_value *row;
    uint64_t line;
};

extern const source_reader source_text_reader, source_avro_reader;

#endif
