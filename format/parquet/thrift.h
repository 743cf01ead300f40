/* As much of Thrift's compact protocol as Parquet's headers and footer need. A field's header
 * holds the distance from the field before, so each open struct keeps its last number. */
#ifndef FORMAT_PARQUET_THRIFT_H
#define FORMAT_PARQUET_THRIFT_H

#include "base/buffer.h"

typedef enum {
    SINK_THRIFT_STOP = 0,
    SINK_THRIFT_I32 = 5,
    SINK_THRIFT_I64 = 6,
    SINK_THRIFT_BINARY = 8,
    SINK_THRIFT_LIST = 9,
    SINK_THRIFT_STRUCT = 12,
} sink_thrift_type;

/* A struct being written. Its fields come in rising order, at most 15 apart. */
typedef struct {
    base_buffer *out;
    int last;
} sink_thrift;

void sink_thrift_i32(sink_thrift *fields, int field, int64_t value);
void sink_thrift_i64(sink_thrift *fields, int field, int64_t value);
void sink_thrift_binary(sink_thrift *fields, int field, base_bytes value);
/* The caller appends the elements next. */
void sink_thrift_list(sink_thrift *fields, int field, sink_thrift_type element, size_t count);
/* Opens a struct inside this one. */
sink_thrift sink_thrift_struct(sink_thrift *fields, int field);
void sink_thrift_end(sink_thrift *fields);

enum {
    SINK_THRIFT_FIELDS = 16
};

/* A struct that was read, by field number. An absent field is zero and empty. */
typedef struct {
    int64_t number[SINK_THRIFT_FIELDS];   /* an integer, or the length of a list */
    base_bytes bytes[SINK_THRIFT_FIELDS]; /* a binary, a struct, or the elements of a list */
} sink_thrift_fields;

/* Consumes a struct. Anything that the writer above cannot have written fails the reader. */
void sink_thrift_read(base_reader *in, sink_thrift_fields *fields);
/* Reads the struct in a field; an absent one has no fields. */
void sink_thrift_read_inner(const sink_thrift_fields *outer, int field, sink_thrift_fields *inner);

#endif
