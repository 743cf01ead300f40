#include "format/parquet/thrift.h"

enum {
    SHORT_MAX = 15, /* the most that half a byte holds */
    DEPTH_MAX = 12,
};

static void put_header(format_thrift *fields, int field, format_thrift_type type)
{
    BASE_ASSERT(field > fields->last && field - fields->last <= SHORT_MAX);
    base_buffer_put(fields->out, (uint8_t)((field - fields->last) << 4 | type));
    fields->last = field;
}

void format_thrift_i32(format_thrift *fields, int field, int64_t value)
{
    BASE_ASSERT(value == (int32_t)value);
    put_header(fields, field, FORMAT_THRIFT_I32);
    base_buffer_varint(fields->out, base_zigzag(value));
}

void format_thrift_i64(format_thrift *fields, int field, int64_t value)
{
    put_header(fields, field, FORMAT_THRIFT_I64);
    base_buffer_varint(fields->out, base_zigzag(value));
}

void format_thrift_binary(format_thrift *fields, int field, base_bytes value)
{
    put_header(fields, field, FORMAT_THRIFT_BINARY);
    base_buffer_sized(fields->out, value);
}

void format_thrift_list(format_thrift *fields, int field, format_thrift_type element, size_t count)
{
    put_header(fields, field, FORMAT_THRIFT_LIST);
    base_buffer_put(fields->out, (uint8_t)(BASE_MIN(count, SHORT_MAX) << 4 | element));
    if (count >= SHORT_MAX) {
        base_buffer_varint(fields->out, count);
    }
}

format_thrift format_thrift_struct(format_thrift *fields, int field)
{
    put_header(fields, field, FORMAT_THRIFT_STRUCT);
    return (format_thrift){.out = fields->out};
}

void format_thrift_end(format_thrift *fields)
{
    base_buffer_put(fields->out, FORMAT_THRIFT_STOP);
}

static int64_t read_value(base_reader *in, int type, int depth, base_bytes *bytes);

static int64_t read_list(base_reader *in, int depth, base_bytes *elements)
{
    uint8_t header = base_read_byte(in);
    uint64_t count = header >> 4 == SHORT_MAX ? base_read_varint(in) : (uint64_t)header >> 4;
    const uint8_t *start = in->at;
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        read_value(in, header & SHORT_MAX, depth + 1, elements);
    }
    *elements = (base_bytes){start, (size_t)(in->at - start)};
    return in->failed ? 0 : (int64_t)count;
}

static int64_t read_value(base_reader *in, int type, int depth, base_bytes *bytes)
{
    const uint8_t *start = in->at;
    switch (depth < DEPTH_MAX ? type : FORMAT_THRIFT_STOP) {
    case FORMAT_THRIFT_I32:
    case FORMAT_THRIFT_I64:
        return base_read_zigzag(in);
    case FORMAT_THRIFT_BINARY:
        *bytes = base_read_sized(in);
        return 0;
    case FORMAT_THRIFT_LIST:
        return read_list(in, depth, bytes);
    case FORMAT_THRIFT_STRUCT:
        for (uint8_t header; (header = base_read_byte(in)) != FORMAT_THRIFT_STOP;) {
            read_value(in, header & SHORT_MAX, depth + 1, bytes);
        }
        *bytes = (base_bytes){start, (size_t)(in->at - start)};
        return 0;
    default:
        base_reader_fail(in);
        return 0;
    }
}

void format_thrift_read(base_reader *in, format_thrift_fields *fields)
{
    *fields = (format_thrift_fields){0};
    for (int field = 0, header; (header = base_read_byte(in)) != FORMAT_THRIFT_STOP;) {
        field += header >> 4;
        if (header >> 4 == 0 || field >= FORMAT_THRIFT_FIELDS) {
            base_reader_fail(in);
            return;
        }
        fields->number[field] = read_value(in, header & SHORT_MAX, 0, &fields->bytes[field]);
    }
}

void format_thrift_read_inner(const format_thrift_fields *outer, int field,
                              format_thrift_fields *inner)
{
    base_reader in = base_reader_of(outer->bytes[field]);
    format_thrift_read(&in, inner);
}
