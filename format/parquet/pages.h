/* Turns one column of a row group into its pages. Confined to one thread at a time. */
#ifndef FORMAT_PARQUET_PAGES_H
#define FORMAT_PARQUET_PAGES_H

#include "format/driver.h"
#include "format/parquet/dictionary.h"
#include "format/parquet/metadata.h"

/* One column's buffered values for the next row group. */
typedef struct {
    base_buffer values; /* those that are not NULL, in the PLAIN encoding */
    uint8_t *nulls;     /* a bit for each row; NULL until one is set */
    uint32_t null_count;
    uint8_t type, width; /* narrow, because a row visits every column */
} format_column_buffer;

/* Working memory that all columns share. Zero it, then set `target`. */
typedef struct {
    format_write_context *target;
    format_dictionary dictionary;
    base_buffer header, plain, packed;
    uint16_t *levels;
} format_pages;

/* Writes the pages, and describes them in `chunk`. */
BASE_MUST_USE bool format_pages_write(format_pages *pages, const format_column_buffer *column,
                                      size_t rows, format_chunk *chunk, base_error *err);
void format_pages_free(format_pages *pages);

#endif
