/* How data files are encoded, listed and searched. */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

#include "format/codec.h"
#include "schema/value.h"

typedef enum {
    SINK_PARQUET,
    SINK_TEXT,
} sink_format;

typedef struct {
    sink_format format;
    format_codec codec;
    size_t part_bytes; /* a part ends soon after it reaches this size */
} sink_encoding;

typedef struct {
    char name[40];
    uint64_t rows, bytes;
    uint64_t checksum; /* XXH3, 64 bits, of the whole file */
} sink_file;

typedef BASE_ARRAY(sink_file) sink_files;

typedef struct {
    const bool *columns; /* those that `compare` looks at */
    /* Negative for a row before the sought ones, zero for one of them, positive for one after. */
    int (*compare)(void *context, const schema_value *row);
    void *context;
} sink_probe;

#endif
