/* The structures of parquet.thrift that zipchain uses, to bytes and back. Pure. A file is:
 *
 *   "PAR1"  row groups  footer  size of the footer (4)  "PAR1"
 *
 * A row group is a chunk for each column. A chunk is a dictionary page, or none, and data pages. */
#ifndef FORMAT_PARQUET_METADATA_H
#define FORMAT_PARQUET_METADATA_H

#include "format/format.h"
#include "schema/type.h"

#define FORMAT_PARQUET_MAGIC "PAR1"

/* Where the writer ends a row group and a page: with the row, or the value, that reaches these. */
#define FORMAT_GROUP_BYTES (8 * BASE_MIB)
#define FORMAT_GROUP_ROWS ((size_t)1 << 17)
#define FORMAT_PAGE_BYTES (512 * BASE_KIB)
#define FORMAT_PAGE_ROWS ((size_t)1 << 15)

typedef enum {
    FORMAT_PAGE_PLAIN,      /* which rows have a value, then the values */
    FORMAT_PAGE_INDEXED,    /* which rows have a value, then indexes into the dictionary */
    FORMAT_PAGE_DICTIONARY, /* values */
} format_page_kind;

typedef struct {
    format_page_kind kind;
    uint64_t count; /* of rows, or of a dictionary's entries */
    uint64_t plain_bytes, packed_bytes;
    uint32_t checksum; /* format_page_checksum of the packed bytes */
} format_page;

uint32_t format_page_checksum(base_bytes packed);

typedef struct {
    format_codec codec;
    uint64_t rows;
    uint64_t offset, data_offset; /* they differ if it starts with a dictionary */
    uint64_t plain_bytes, packed_bytes;
    bool bounded; /* whether the statistics below are known; they are never read back */
    int64_t lowest, highest;
    uint64_t nulls;
} format_chunk;

void format_page_write(const format_page *page, base_buffer *out);
/* Consumes a page's header. */
BASE_MUST_USE bool format_page_read(base_reader *in, format_page *page);

/* Appends the footer's entry for a row group. Takes a chunk for each column. */
void format_group_write(const schema_column *columns, size_t column_count,
                        const format_chunk *chunks, base_buffer *out);
/* Consumes one such entry; false unless its chunks are adjacent and of equally many rows. */
BASE_MUST_USE bool format_group_read(base_reader *in, size_t column_count, format_chunk *chunks);

typedef struct {
    uint64_t rows, group_count;
    base_bytes groups; /* their entries */
} format_footer;

void format_footer_write(const schema_column *columns, size_t column_count,
                         const format_footer *footer, base_buffer *out);
/* Refuses a footer with other columns. The result borrows `bytes`. */
BASE_MUST_USE bool format_footer_read(base_bytes bytes, const schema_column *columns,
                                      size_t column_count, format_footer *footer, base_error *err);

#endif
