/* How to read a file that a user imports. */
#ifndef SOURCE_FILE_OPTIONS_H
#define SOURCE_FILE_OPTIONS_H

#include "base/memory.h"

typedef struct {
    base_strings columns;  /* if there are any, the text has no header */
    const char *delimiter; /* as typed, such as \t or \001; NULL to detect it */
    const char *null;      /* how the file writes NULL; NULL for the default */
    bool verbatim;         /* quotes are text like any other */
    bool escaped;          /* instead of quotes, a backslash escapes delimiters and line breaks */
    /* The table's column names, in lower case. They tell the header from a title line above it. */
    base_strings known;
    bool local_instants; /* see schema_caster */
} source_file_options;

#endif
