/* Detects a text file's delimiter, header line and column names. Confined to one thread at a
 * time. */
#ifndef SOURCE_FILE_HEADER_H
#define SOURCE_FILE_HEADER_H

#include "format/delimited.h"
#include "source/file/file.h"
#include "source/file/input.h"
#include "source/file/split.h"

#define SOURCE_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    source_dialect dialect;
    uint64_t line;      /* of the header; 0 if the options name the columns */
    uint64_t next_line; /* the first line that has not been consumed */
    bool spaced;        /* a space follows each of its delimiters */
    base_strings cells; /* as the header spells them, trimmed; empty for a column with no name */
    BASE_ARRAY(size_t) places; /* for each column of the layout, the index of its cell */
} source_header;

/* Consumes all that comes before the rows, and fills the zeroed header and layout. The caller frees
 * both, also after a failure. `scratch` is overwritten. */
BASE_MUST_USE bool source_header_read(source_input *input, const source_file_options *options,
                                      source_cells *scratch, source_header *header,
                                      schema_layout *layout, base_error *err);

/* Whether the row repeats the header, as in concatenated files. */
bool source_header_repeats(const source_header *header, const source_cells *row);

void source_header_free(source_header *header);

#endif
