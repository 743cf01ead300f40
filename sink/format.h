/* How data files are encoded. */
#ifndef SINK_FORMAT_H
#define SINK_FORMAT_H

#include "format/codec.h"

typedef enum {
    SINK_PARQUET,
    SINK_TEXT,
} sink_format;

typedef struct {
    sink_format format;
    format_codec codec;
    size_t part_bytes; /* a part ends soon after it reaches this size */
} sink_encoding;

#endif
