#include "format/parquet/pages.h"

#include "format/parquet/plain.h"
#include "format/parquet/rle.h"

/* A position in a column buffer. */
typedef struct {
    size_t row, value, byte;
} place;

static bool is_null(const format_column_buffer *column, size_t row)
{
    return column->null_count && column->nulls[row / 8] >> row % 8 & 1;
}

/* Finds where the page that starts at `at` ends, and which of its rows have a value. */
static place measure(format_pages *pages, const format_column_buffer *column, place at, size_t rows,
                     bool indexed)
{
    const size_t first = at.row, last = BASE_MIN(rows, first + FORMAT_PAGE_ROWS);
    const size_t byte_limit = at.byte + FORMAT_PAGE_BYTES;
    bool varying = !column->width && !indexed;
    if (!column->null_count && !varying) {
        return (place){last, last, last * column->width};
    }
    if (!pages->levels) {
        pages->levels = base_alloc(FORMAT_PAGE_ROWS, sizeof *pages->levels);
    }
    for (; at.row < last && at.byte < byte_limit; at.row++) {
        bool present = !is_null(column, at.row);
        pages->levels[at.row - first] = present;
        at.value += present;
        if (varying && present) {
            at.byte += format_plain_size(column->values.data + at.byte, 0);
        }
    }
    at.byte = varying ? at.byte : at.value * column->width;
    return at;
}

static void put_levels(format_pages *pages, size_t rows, size_t values)
{
    base_buffer *out = &pages->plain;
    uint32_t size = 0;
    base_buffer_append(out, &size, sizeof size);
    if (values == rows) {
        format_rle_repeat(1, rows, 1, out);
    } else {
        format_rle_write(pages->levels, rows, 1, out);
    }
    size = (uint32_t)(out->size - sizeof size);
    memcpy(out->data, &size, sizeof size);
}

static void put_values(format_pages *pages, const format_column_buffer *column, place from,
                       place to, bool indexed)
{
    base_buffer *out = &pages->plain;
    size_t count = to.value - from.value;
    if (indexed) {
        const format_dictionary *dictionary = &pages->dictionary;
        base_buffer_put(out, (uint8_t)dictionary->bits);
        format_rle_write(dictionary->indexes + from.value, count, dictionary->bits, out);
    } else if (column->type == SCHEMA_TYPE_BOOLEAN) {
        size_t size = (count + 7) / 8;
        uint8_t *bits = memset(base_buffer_reserve(out, size), 0, size);
        for (size_t i = 0; i < count; i++) {
            bits[i / 8] |= column->values.data[from.byte + i] << i % 8;
        }
        out->size += size;
    } else if (count) {
        base_buffer_append(out, column->values.data + from.byte, to.byte - from.byte);
    }
}

static bool write_page(format_pages *pages, format_page page, base_bytes plain, format_chunk *chunk,
                       base_error *err)
{
    format_write_context *target = pages->target;
    if (plain.size > FORMAT_BLOCK_MAX) {
        return BASE_FAIL(err, BASE_INVALID, "cannot write %s: a value is above %zu bytes",
                         target->output.path, FORMAT_BLOCK_MAX);
    }
    base_bytes packed = plain;
    if (chunk->codec != FORMAT_UNCOMPRESSED) {
        pages->packed.size = 0;
        format_compress(&target->coder, plain, &pages->packed);
        packed = base_buffer_bytes(&pages->packed);
    }
    page.plain_bytes = plain.size;
    page.packed_bytes = packed.size;
    page.checksum = format_page_checksum(packed);
    pages->header.size = 0;
    format_page_write(&page, &pages->header);
    chunk->plain_bytes += pages->header.size + plain.size;
    chunk->packed_bytes += pages->header.size + packed.size;
    return format_output_write(&target->output, base_buffer_bytes(&pages->header), err) &&
           format_output_write(&target->output, packed, err);
}

/* Only integers and dates get min/max statistics: readers disagree about the order of every other
 * type. */
static void find_bounds(const format_column_buffer *column, base_bytes values, format_chunk *chunk)
{
    chunk->bounded = values.size && (column->type == SCHEMA_TYPE_DATE ||
                                     schema_type_is_integer((schema_type){column->type}));
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t at = 0; chunk->bounded && at < values.size; at += column->width) {
        int64_t number;
        if (column->width == sizeof number) {
            memcpy(&number, values.data + at, sizeof number);
        } else {
            int32_t narrow;
            memcpy(&narrow, values.data + at, sizeof narrow);
            number = narrow;
        }
        lowest = BASE_MIN(lowest, number);
        highest = BASE_MAX(highest, number);
    }
    chunk->lowest = lowest;
    chunk->highest = highest;
    chunk->nulls = column->null_count;
}

bool format_pages_write(format_pages *pages, const format_column_buffer *column, size_t rows,
                        format_chunk *chunk, base_error *err)
{
    const format_write_context *target = pages->target;
    base_bytes values = base_buffer_bytes(&column->values);
    *chunk = (format_chunk){target->coder.codec, rows, .offset = target->output.bytes};
    bool indexed = column->type != SCHEMA_TYPE_BOOLEAN &&
                   format_dictionary_build(&pages->dictionary, values, rows - column->null_count,
                                           column->width);
    if (indexed) {
        values = base_buffer_bytes(&pages->dictionary.entries);
        format_page page = {FORMAT_PAGE_DICTIONARY, .count = pages->dictionary.count};
        if (!write_page(pages, page, values, chunk, err)) {
            return false;
        }
    }
    find_bounds(column, values, chunk);
    chunk->data_offset = target->output.bytes;
    for (place from = {0}, to; from.row < rows; from = to) {
        to = measure(pages, column, from, rows, indexed);
        pages->plain.size = 0;
        put_levels(pages, to.row - from.row, to.value - from.value);
        put_values(pages, column, from, to, indexed);
        format_page page = {indexed ? FORMAT_PAGE_INDEXED : FORMAT_PAGE_PLAIN,
                            .count = to.row - from.row};
        if (!write_page(pages, page, base_buffer_bytes(&pages->plain), chunk, err)) {
            return false;
        }
    }
    /* Frees buffers that a huge value has enlarged, rather than keep them for the rest of the
     * file. */
    if (pages->plain.capacity > 4 * FORMAT_PAGE_BYTES) {
        base_buffer_free(&pages->plain);
        base_buffer_free(&pages->packed);
    }
    return true;
}

void format_pages_free(format_pages *pages)
{
    format_dictionary_free(&pages->dictionary);
    base_buffer_free(&pages->header);
    base_buffer_free(&pages->plain);
    base_buffer_free(&pages->packed);
    free(pages->levels);
}
