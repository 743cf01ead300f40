#include "format/parquet/metadata.h"

#include <zlib.h>

#include "format/parquet/plain.h"
#include "format/parquet/thrift.h"

/* Readers decide from this which writers' bugs to work around, so it must parse. The version is
 * that of the layout, not of zipchain: an upgrade must not change the bytes of a file. */
#define CREATED_BY "zipchain version 1.0.0 (build 1)"

/* The numbers below are those of parquet.thrift, one enum for each of its own. */
enum {
    BOOLEAN,
    INT32,
    INT64,
    INT96,
    FLOAT,
    DOUBLE,
    BYTE_ARRAY,
    FIXED_LEN_BYTE_ARRAY
};
enum {
    UNCONVERTED = -1,
    UTF8 = 0,
    DECIMAL = 5,
    DATE = 6,
    INT_8 = 15,
    INT_16 = 16
};
enum {
    OPTIONAL = 1
};
enum {
    PLAIN = 0,
    PLAIN_DICTIONARY = 2,
    RLE = 3
};
enum {
    DATA_PAGE = 0,
    DICTIONARY_PAGE = 2
};

/* And these are its fields, one enum for each struct. */
enum {
    PAGE_TYPE = 1,
    PAGE_PLAIN_SIZE,
    PAGE_PACKED_SIZE,
    PAGE_CRC,
    PAGE_DATA,
    PAGE_DICTIONARY = 7
};
enum {
    VALUES_COUNT = 1,
    VALUES_ENCODING,
    VALUES_DEFINITIONS,
    VALUES_REPETITIONS
};
enum {
    BOUNDS_OLD_MAX = 1,
    BOUNDS_OLD_MIN,
    BOUNDS_NULLS,
    BOUNDS_MAX = 5,
    BOUNDS_MIN
};
enum {
    META_TYPE = 1,
    META_ENCODINGS,
    META_PATH,
    META_CODEC,
    META_COUNT,
    META_PLAIN_SIZE,
    META_PACKED_SIZE,
    META_DATA_OFFSET = 9,
    META_DICTIONARY_OFFSET = 11,
    META_BOUNDS
};
enum {
    CHUNK_OFFSET = 2,
    CHUNK_META
};
enum {
    GROUP_CHUNKS = 1,
    GROUP_PLAIN_SIZE,
    GROUP_ROWS
};
enum {
    ELEMENT_TYPE = 1,
    ELEMENT_WIDTH,
    ELEMENT_REPETITION,
    ELEMENT_NAME,
    ELEMENT_CHILDREN,
    ELEMENT_CONVERTED,
    ELEMENT_SCALE,
    ELEMENT_PRECISION
};
enum {
    PAIR_KEY = 1,
    PAIR_VALUE
};
enum {
    ORDER_BY_TYPE = 1
};
enum {
    FILE_VERSION = 1,
    FILE_SCHEMA,
    FILE_ROWS,
    FILE_GROUPS,
    FILE_PAIRS,
    FILE_CREATED_BY,
    FILE_ORDERS
};

static const int codecs[] = {
    [FORMAT_UNCOMPRESSED] = 0, [FORMAT_SNAPPY] = 1, [FORMAT_GZIP] = 2, [FORMAT_ZSTD] = 6};

/* Without these, Hive shifts timestamps to its own zone and reads old dates as Julian. */
static const char *const pairs[][2] = {
    {"writer.time.zone", "UTC"},
    {"writer.date.proleptic", "true"},
};

typedef struct {
    int physical, converted;
} stored_type;

static stored_type stored_type_of(schema_type type)
{
    int bits = schema_types[type.id].bits;
    switch (schema_types[type.id].kind) {
    case SCHEMA_BOOLEAN:
        return (stored_type){BOOLEAN, UNCONVERTED};
    case SCHEMA_INTEGER:
        return bits < 32 ? (stored_type){INT32, bits == 8 ? INT_8 : INT_16}
                         : (stored_type){bits == 32 ? INT32 : INT64, UNCONVERTED};
    case SCHEMA_FLOAT:
        return (stored_type){FLOAT, UNCONVERTED};
    case SCHEMA_DOUBLE:
        return (stored_type){DOUBLE, UNCONVERTED};
    case SCHEMA_DECIMAL:
        return (stored_type){FIXED_LEN_BYTE_ARRAY, DECIMAL};
    case SCHEMA_DATE:
        return (stored_type){INT32, DATE};
    case SCHEMA_TIMESTAMP:
        return (stored_type){INT96, UNCONVERTED};
    case SCHEMA_TEXT:
        return (stored_type){BYTE_ARRAY, UTF8};
    default:
        return (stored_type){BYTE_ARRAY, UNCONVERTED};
    }
}

uint32_t format_page_checksum(base_bytes packed)
{
    return (uint32_t)crc32_z(0, packed.data, packed.size);
}

void format_page_write(const format_page *page, base_buffer *out)
{
    bool dictionary = page->kind == FORMAT_PAGE_DICTIONARY;
    format_thrift header = {.out = out};
    format_thrift_i32(&header, PAGE_TYPE, dictionary ? DICTIONARY_PAGE : DATA_PAGE);
    format_thrift_i32(&header, PAGE_PLAIN_SIZE, (int64_t)page->plain_bytes);
    format_thrift_i32(&header, PAGE_PACKED_SIZE, (int64_t)page->packed_bytes);
    format_thrift_i32(&header, PAGE_CRC, (int32_t)page->checksum);
    format_thrift values = format_thrift_struct(&header, dictionary ? PAGE_DICTIONARY : PAGE_DATA);
    format_thrift_i32(&values, VALUES_COUNT, (int64_t)page->count);
    format_thrift_i32(&values, VALUES_ENCODING,
                      page->kind == FORMAT_PAGE_PLAIN ? PLAIN : PLAIN_DICTIONARY);
    if (!dictionary) {
        format_thrift_i32(&values, VALUES_DEFINITIONS, RLE);
        format_thrift_i32(&values, VALUES_REPETITIONS, RLE);
    }
    format_thrift_end(&values);
    format_thrift_end(&header);
}

bool format_page_read(base_reader *in, format_page *page)
{
    format_thrift_fields header, values;
    format_thrift_read(in, &header);
    bool dictionary = header.number[PAGE_TYPE] == DICTIONARY_PAGE;
    format_thrift_read_inner(&header, dictionary ? PAGE_DICTIONARY : PAGE_DATA, &values);
    bool plain = values.number[VALUES_ENCODING] == PLAIN;
    *page = (format_page){
        .kind = dictionary ? FORMAT_PAGE_DICTIONARY
                : plain    ? FORMAT_PAGE_PLAIN
                           : FORMAT_PAGE_INDEXED,
        .count = (uint64_t)values.number[VALUES_COUNT],
        .plain_bytes = (uint64_t)header.number[PAGE_PLAIN_SIZE],
        .packed_bytes = (uint64_t)header.number[PAGE_PACKED_SIZE],
        .checksum = (uint32_t)header.number[PAGE_CRC],
    };
    return !in->failed && (dictionary || header.number[PAGE_TYPE] == DATA_PAGE) &&
           (plain || values.number[VALUES_ENCODING] == PLAIN_DICTIONARY) && page->count > 0;
}

/* Hive 2 knows only the deprecated min and max, and loses rows if it finds a null count without
 * them. So they are written beside min_value and max_value. */
static void write_bounds(format_thrift *meta, const format_chunk *chunk, size_t width)
{
    base_bytes lowest = {(const uint8_t *)&chunk->lowest, width};
    base_bytes highest = {(const uint8_t *)&chunk->highest, width};
    format_thrift bounds = format_thrift_struct(meta, META_BOUNDS);
    format_thrift_binary(&bounds, BOUNDS_OLD_MAX, highest);
    format_thrift_binary(&bounds, BOUNDS_OLD_MIN, lowest);
    format_thrift_i64(&bounds, BOUNDS_NULLS, (int64_t)chunk->nulls);
    format_thrift_binary(&bounds, BOUNDS_MAX, highest);
    format_thrift_binary(&bounds, BOUNDS_MIN, lowest);
    format_thrift_end(&bounds);
}

static void write_chunk(const schema_column *column, const format_chunk *chunk, base_buffer *out)
{
    bool dictionary = chunk->offset != chunk->data_offset;
    format_thrift outer = {.out = out};
    format_thrift_i64(&outer, CHUNK_OFFSET, (int64_t)chunk->offset);
    format_thrift meta = format_thrift_struct(&outer, CHUNK_META);
    format_thrift_i32(&meta, META_TYPE, stored_type_of(column->type).physical);
    format_thrift_list(&meta, META_ENCODINGS, FORMAT_THRIFT_I32, 2);
    base_buffer_varint(out, base_zigzag(dictionary ? PLAIN_DICTIONARY : PLAIN));
    base_buffer_varint(out, base_zigzag(RLE));
    format_thrift_list(&meta, META_PATH, FORMAT_THRIFT_BINARY, 1);
    base_buffer_sized(out, base_bytes_of(column->name));
    format_thrift_i32(&meta, META_CODEC, codecs[chunk->codec]);
    format_thrift_i64(&meta, META_COUNT, (int64_t)chunk->rows);
    format_thrift_i64(&meta, META_PLAIN_SIZE, (int64_t)chunk->plain_bytes);
    format_thrift_i64(&meta, META_PACKED_SIZE, (int64_t)chunk->packed_bytes);
    format_thrift_i64(&meta, META_DATA_OFFSET, (int64_t)chunk->data_offset);
    if (dictionary) {
        format_thrift_i64(&meta, META_DICTIONARY_OFFSET, (int64_t)chunk->offset);
    }
    if (chunk->bounded) {
        write_bounds(&meta, chunk, format_plain_width(column->type));
    }
    format_thrift_end(&meta);
    format_thrift_end(&outer);
}

static bool read_chunk(base_reader *in, format_chunk *chunk)
{
    format_thrift_fields outer, meta;
    format_thrift_read(in, &outer);
    format_thrift_read_inner(&outer, CHUNK_META, &meta);
    *chunk = (format_chunk){
        .rows = (uint64_t)meta.number[META_COUNT],
        .offset = (uint64_t)outer.number[CHUNK_OFFSET],
        .packed_bytes = (uint64_t)meta.number[META_PACKED_SIZE],
    };
    while (chunk->codec < FORMAT_ZSTD && codecs[chunk->codec] != meta.number[META_CODEC]) {
        chunk->codec++;
    }
    return !in->failed && codecs[chunk->codec] == meta.number[META_CODEC] &&
           chunk->packed_bytes <= INT32_MAX;
}

void format_group_write(const schema_column *columns, size_t column_count,
                        const format_chunk *chunks, base_buffer *out)
{
    uint64_t plain_bytes = 0;
    format_thrift group = {.out = out};
    format_thrift_list(&group, GROUP_CHUNKS, FORMAT_THRIFT_STRUCT, column_count);
    for (size_t i = 0; i < column_count; i++) {
        write_chunk(&columns[i], &chunks[i], out);
        plain_bytes += chunks[i].plain_bytes;
    }
    format_thrift_i64(&group, GROUP_PLAIN_SIZE, (int64_t)plain_bytes);
    format_thrift_i64(&group, GROUP_ROWS, (int64_t)chunks->rows);
    format_thrift_end(&group);
}

bool format_group_read(base_reader *in, size_t column_count, format_chunk *chunks)
{
    format_thrift_fields group;
    format_thrift_read(in, &group);
    base_reader list = base_reader_of(group.bytes[GROUP_CHUNKS]);
    for (size_t i = 0; i < column_count; i++) {
        if (!read_chunk(&list, &chunks[i]) ||
            chunks[i].rows != (uint64_t)group.number[GROUP_ROWS] ||
            (i > 0 && chunks[i].offset != chunks[i - 1].offset + chunks[i - 1].packed_bytes)) {
            return false;
        }
    }
    return !in->failed && base_reader_left(&list) == 0 && group.number[GROUP_ROWS] > 0;
}

static void write_schema(const schema_column *columns, size_t column_count, base_buffer *out)
{
    format_thrift root = {.out = out};
    format_thrift_binary(&root, ELEMENT_NAME, base_bytes_of("hive_schema"));
    format_thrift_i32(&root, ELEMENT_CHILDREN, (int64_t)column_count);
    format_thrift_end(&root);
    for (size_t i = 0; i < column_count; i++) {
        schema_type type = columns[i].type;
        stored_type stored = stored_type_of(type);
        format_thrift element = {.out = out};
        format_thrift_i32(&element, ELEMENT_TYPE, stored.physical);
        if (stored.physical == FIXED_LEN_BYTE_ARRAY) {
            format_thrift_i32(&element, ELEMENT_WIDTH, (int64_t)format_plain_width(type));
        }
        format_thrift_i32(&element, ELEMENT_REPETITION, OPTIONAL);
        format_thrift_binary(&element, ELEMENT_NAME, base_bytes_of(columns[i].name));
        if (stored.converted != UNCONVERTED) {
            format_thrift_i32(&element, ELEMENT_CONVERTED, stored.converted);
        }
        if (stored.converted == DECIMAL) {
            format_thrift_i32(&element, ELEMENT_SCALE, type.scale);
            format_thrift_i32(&element, ELEMENT_PRECISION, type.precision);
        }
        format_thrift_end(&element);
    }
}

void format_footer_write(const schema_column *columns, size_t column_count,
                         const format_footer *footer, base_buffer *out)
{
    format_thrift file = {.out = out};
    format_thrift_i32(&file, FILE_VERSION, 1);
    format_thrift_list(&file, FILE_SCHEMA, FORMAT_THRIFT_STRUCT, 1 + column_count);
    write_schema(columns, column_count, out);
    format_thrift_i64(&file, FILE_ROWS, (int64_t)footer->rows);
    format_thrift_list(&file, FILE_GROUPS, FORMAT_THRIFT_STRUCT, footer->group_count);
    base_buffer_append(out, footer->groups.data, footer->groups.size);
    format_thrift_list(&file, FILE_PAIRS, FORMAT_THRIFT_STRUCT, BASE_COUNT(pairs));
    for (size_t i = 0; i < BASE_COUNT(pairs); i++) {
        format_thrift pair = {.out = out};
        format_thrift_binary(&pair, PAIR_KEY, base_bytes_of(pairs[i][0]));
        format_thrift_binary(&pair, PAIR_VALUE, base_bytes_of(pairs[i][1]));
        format_thrift_end(&pair);
    }
    format_thrift_binary(&file, FILE_CREATED_BY, base_bytes_of(CREATED_BY));
    /* Readers ignore min_value and max_value unless column_orders is set. */
    format_thrift_list(&file, FILE_ORDERS, FORMAT_THRIFT_STRUCT, column_count);
    for (size_t i = 0; i < column_count; i++) {
        format_thrift order = {.out = out};
        format_thrift by_type = format_thrift_struct(&order, ORDER_BY_TYPE);
        format_thrift_end(&by_type);
        format_thrift_end(&order);
    }
    format_thrift_end(&file);
}

bool format_footer_read(base_bytes bytes, const schema_column *columns, size_t column_count,
                        format_footer *footer, base_error *err)
{
    format_thrift_fields file;
    base_reader in = base_reader_of(bytes);
    format_thrift_read(&in, &file);
    if (in.failed || base_reader_left(&in)) {
        return BASE_FAIL(err, BASE_FAILED, "its footer is damaged, or zipchain did not write it");
    }
    *footer = (format_footer){(uint64_t)file.number[FILE_ROWS], (uint64_t)file.number[FILE_GROUPS],
                              file.bytes[FILE_GROUPS]};
    base_buffer expected = {0};
    write_schema(columns, column_count, &expected);
    bool same = base_bytes_equal(base_buffer_bytes(&expected), file.bytes[FILE_SCHEMA]);
    base_buffer_free(&expected);
    return same || BASE_FAIL(err, BASE_FAILED, "its columns are not those of its manifest");
}
