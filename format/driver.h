/* What a file format provides to format/parts.h and format/rows.h. */
#ifndef FORMAT_DRIVER_H
#define FORMAT_DRIVER_H

#include "format/codec.h"
#include "format/format.h"
#include "format/input.h"
#include "format/output.h"
#include "schema/type.h"
#include "schema/value.h"

/* The part being written. It outlives its writer, whose own thread may use it until it finishes. */
typedef struct {
    const schema_column *columns;
    size_t column_count;
    format_coder coder;
    sink_output output;
    size_t part_bytes;
    bool full; /* set by the writer, to end the part */
} sink_target;

typedef struct {
    void *(*start)(sink_target *target);
    bool (*add)(void *writer, const schema_value *row, base_error *err);
    bool (*hurry)(void *writer, base_error *err); /* may be NULL */
    bool (*finish)(void *writer, base_error *err);
    void (*release)(void *writer);
} sink_writer;

/* The part being read. It outlives its reader. */
typedef struct {
    const schema_column *columns;
    size_t column_count;
    const bool *wanted; /* for each column; the others are read as NULL */
    format_coder coder;
    sink_input input;
} sink_source;

typedef struct {
    /* Sets *reader, which is to be released, even on failure. */
    bool (*start)(sink_source *source, void **reader, base_error *err);
    /* `next`, `find` and `memory` are as format/rows.h describes them. */
    bool (*next)(void *reader, const schema_value **row, base_error *err);
    bool (*find)(void *reader, const sink_probe *probe, int *order, base_error *err);
    void (*release)(void *reader);
    size_t (*memory)(const sink_file *file, const sink_source *source);
    /* It reads out of order to find a row, and has checksums of its own for what it reads. */
    bool bisects;
} sink_reader;

extern const sink_writer sink_parquet_writer, sink_text_writer;
extern const sink_reader sink_parquet_reader, sink_text_reader;

/* Hadoop picks the codec of a text file by its extension. */
static inline const char *sink_extension(sink_format format, format_codec codec)
{
    static const char *const text[] = {
        [FORMAT_UNCOMPRESSED] = ".txt",
        [FORMAT_SNAPPY] = ".txt.snappy",
        [FORMAT_GZIP] = ".txt.gz",
        [FORMAT_ZSTD] = ".txt.zst",
    };
    return format == SINK_PARQUET ? ".parquet" : text[codec];
}

#endif
