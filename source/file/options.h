/* How to read a file that a user imports. */
#ifndef SOURCE_FILE_OPTIONS_H
#define SOURCE_FILE_OPTIONS_H

#include "base/memory.h"

typedef struct {
    base_strings columns;  /* if there are any, the text has no header */
    const char *delimiter; /* as it was typed, such as \t or \001; NULL to find it out */
    const char *null;      /* how the text spells NULL; NULL for the usual */
    bool verbatim;         /* quotes are text like any other */
    bool escaped;          /* instead of quotes, a backslash guards delimiters and line breaks */
    /* In lower case: names that the table has. They tell a header from a title above it. */
    base_strings known;
    bool local_instants; /* see schema_caster */
} source_file_options;

#endif
