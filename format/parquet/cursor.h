/* Reads the values of one Parquet column chunk, decompressing a page at a time. Each function that
 * can fail does so only because the chunk is damaged. Confined to one thread at a time. */
#ifndef FORMAT_PARQUET_CURSOR_H
#define FORMAT_PARQUET_CURSOR_H

#include "format/codec.h"
#include "format/parquet/metadata.h"
#include "format/parquet/plain.h"
#include "format/parquet/rle.h"

enum {
    FORMAT_CURSOR_BATCH = 64
};

typedef struct {
    format_page header;
    base_bytes packed;
    uint64_t first_row;
} format_stored_page;

/* Zero it, then set the first group of fields. */
typedef struct {
    schema_type type;
    format_coder *coder;
    size_t *budget_bytes; /* memory left for decompressed pages, shared by a row group's cursors */

    BASE_ARRAY(format_stored_page) pages; /* those with rows */
    base_buffer dictionary;
    BASE_ARRAY(uint32_t) entries; /* where each starts in the dictionary */

    const format_stored_page *page; /* the page that is decompressed in `expanded`, or NULL */
    base_buffer expanded;
    uint64_t row; /* the next */
    format_rle levels, numbers;
    format_plain plain; /* the page's values, or the dictionary's */
} format_cursor;

/* Borrows the chunk. */
BASE_MUST_USE bool format_cursor_open(format_cursor *cursor, base_bytes chunk, uint64_t rows);
/* Goes to one of the chunk's rows, and lowers *count to the rows that its page has from there. */
BASE_MUST_USE bool format_cursor_seek(format_cursor *cursor, uint64_t row, size_t *count);
/* Reads that many, at most FORMAT_CURSOR_BATCH, into every `stride`th value. They borrow from the
 * cursor until it next seeks. */
BASE_MUST_USE bool format_cursor_read(format_cursor *cursor, schema_value *values, size_t stride,
                                      size_t count);
void format_cursor_free(format_cursor *cursor);

#endif
