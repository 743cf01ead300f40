/* Turns one column of a row group into its pages. Confined to one thread at a time. */
#ifndef FORMAT_PARQUET_PAGES_H
#define FORMAT_PARQUET_PAGES_H

#include "format/driver.h"
#include "format/parquet/dictionary.h"
#include "format/parquet/metadata.h"

/* The values that a column has gathered for the next row group. */
typedef struct {
    base_buffer values; /* those that are not NULL, in the PLAIN encoding */
    uint8_t *nulls;     /* a bit for each row; NULL until one is set */
    uint32_t null_count;
    uint8_t type, width; /* narrow, because a row visits every column */
} sink_gathered;

/* Working memory that all columns share. Zero it, then set `target`. */
typedef struct {
    sink_target *target;
    sink_dictionary dictionary;
    base_buffer header, plain, packed;
    uint16_t *levels;
} sink_pages;

/* Writes the pages, and describes them in `chunk`. */
BASE_MUST_USE bool sink_pages_write(sink_pages *pages, const sink_gathered *column, size_t rows,
                                    sink_chunk *chunk, base_error *err);
void sink_pages_free(sink_pages *pages);

#endif
