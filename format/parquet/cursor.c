#include "format/parquet/cursor.h"

static bool expand_page(format_cursor *cursor, const format_stored_page *page, base_buffer *out)
{
    uint64_t size = page->header.plain_bytes;
    base_reader packed = base_reader_of(page->packed);
    *cursor->budget_bytes += out->size;
    out->size = 0;
    if (size > BASE_MIN(*cursor->budget_bytes, FORMAT_BLOCK_MAX) ||
        format_page_checksum(page->packed) != page->header.checksum) {
        return false;
    }
    *cursor->budget_bytes -= size;
    return format_decompress(cursor->coder, &packed, size, out) == FORMAT_COMPLETE &&
           out->size == size && base_reader_left(&packed) == 0;
}

static bool load_dictionary(format_cursor *cursor, const format_stored_page *page)
{
    if (cursor->entries.count || cursor->pages.count || cursor->type.id == SCHEMA_TYPE_BOOLEAN ||
        page->header.count > 1 << FORMAT_RLE_BITS_MAX ||
        !expand_page(cursor, page, &cursor->dictionary)) {
        return false;
    }
    cursor->plain.in = base_reader_of(base_buffer_bytes(&cursor->dictionary));
    format_plain rest = cursor->plain;
    while (cursor->entries.count < page->header.count) {
        BASE_PUSH(&cursor->entries, (uint32_t)(rest.in.at - cursor->dictionary.data));
        format_plain_skip(&rest, 1);
    }
    return !rest.in.failed && base_reader_left(&rest.in) == 0;
}

/* No checksum covers the headers, so they must agree with each other and with the footer. */
bool format_cursor_open(format_cursor *cursor, base_bytes chunk, uint64_t rows)
{
    cursor->plain = (format_plain){cursor->type, format_plain_width(cursor->type)};
    uint64_t row = 0;
    for (base_reader in = base_reader_of(chunk); base_reader_left(&in);) {
        format_stored_page page = {.first_row = row};
        if (!format_page_read(&in, &page.header)) {
            return false;
        }
        page.packed = base_read_bytes(&in, page.header.packed_bytes);
        bool dictionary = page.header.kind == FORMAT_PAGE_DICTIONARY;
        bool fits = page.header.count <= rows - row &&
                    (page.header.kind == FORMAT_PAGE_INDEXED) == (cursor->entries.count > 0);
        if (in.failed || !(dictionary ? load_dictionary(cursor, &page) : fits)) {
            return false;
        }
        if (!dictionary) {
            BASE_PUSH(&cursor->pages, page);
            row += page.header.count;
        }
    }
    return row == rows;
}

static bool rewind_page(format_cursor *cursor)
{
    base_reader in = base_reader_of(base_buffer_bytes(&cursor->expanded));
    uint32_t levels_size;
    base_read_into(&in, &levels_size, sizeof levels_size);
    cursor->levels = (format_rle){base_reader_of(base_read_bytes(&in, levels_size)), .bits = 1};
    cursor->row = cursor->page->first_row;
    if (cursor->entries.count) {
        unsigned bits = base_read_byte(&in);
        cursor->numbers = (format_rle){in, .bits = bits};
    } else {
        /* Plain booleans are one packed run without a header. */
        cursor->numbers = (format_rle){in, .bits = 1, .left = UINT64_MAX, .packed = true};
        cursor->plain.in = in;
    }
    return !in.failed && cursor->numbers.bits >= 1 && cursor->numbers.bits <= FORMAT_RLE_BITS_MAX;
}

static bool is_in_numbers(const format_cursor *cursor)
{
    return cursor->entries.count || cursor->type.id == SCHEMA_TYPE_BOOLEAN;
}

static bool is_intact(const format_cursor *cursor)
{
    return !cursor->levels.in.failed && !cursor->numbers.in.failed && !cursor->plain.in.failed;
}

/* Moves on by at most FORMAT_CURSOR_BATCH rows. */
static void skip_rows(format_cursor *cursor, size_t count)
{
    uint16_t numbers[FORMAT_CURSOR_BATCH];
    size_t present = 0;
    format_rle_read(&cursor->levels, numbers, count);
    for (size_t i = 0; i < count; i++) {
        present += numbers[i] != 0;
    }
    if (is_in_numbers(cursor)) {
        format_rle_read(&cursor->numbers, numbers, present);
    } else {
        format_plain_skip(&cursor->plain, present);
    }
    cursor->row += count;
}

static bool has_row(const format_stored_page *page, uint64_t row)
{
    return page && row - page->first_row < page->header.count;
}

bool format_cursor_seek(format_cursor *cursor, uint64_t row, size_t *count)
{
    bool expanded = has_row(cursor->page, row);
    if (!expanded) {
        for (cursor->page = cursor->pages.items; !has_row(cursor->page, row);) {
            cursor->page++;
        }
        if (!expand_page(cursor, cursor->page, &cursor->expanded)) {
            return false;
        }
    }
    if ((!expanded || row < cursor->row) && !rewind_page(cursor)) {
        return false;
    }
    while (cursor->row < row && is_intact(cursor)) {
        skip_rows(cursor, BASE_MIN(row - cursor->row, FORMAT_CURSOR_BATCH));
    }
    *count = BASE_MIN(*count, cursor->page->first_row + cursor->page->header.count - row);
    return is_intact(cursor);
}

static bool read_values(format_cursor *cursor, schema_value *const *targets, size_t count)
{
    if (!is_in_numbers(cursor)) {
        return format_plain_read(&cursor->plain, NULL, targets, count);
    }
    uint16_t numbers[FORMAT_CURSOR_BATCH];
    format_rle_read(&cursor->numbers, numbers, count);
    if (!cursor->entries.count) {
        for (size_t i = 0; i < count; i++) {
            *targets[i] = schema_integer(SCHEMA_BOOLEAN, numbers[i]);
        }
        return true;
    }
    uint32_t offsets[FORMAT_CURSOR_BATCH];
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] >= cursor->entries.count) {
            return false;
        }
        offsets[i] = cursor->entries.items[numbers[i]];
    }
    return format_plain_read(&cursor->plain, offsets, targets, count);
}

bool format_cursor_read(format_cursor *cursor, schema_value *values, size_t stride, size_t count)
{
    uint16_t levels[FORMAT_CURSOR_BATCH];
    schema_value *targets[FORMAT_CURSOR_BATCH];
    size_t present = 0;
    format_rle_read(&cursor->levels, levels, count);
    for (size_t i = 0; i < count; i++, values += stride) {
        values->kind = SCHEMA_NULL;
        targets[present] = values;
        present += levels[i] != 0;
    }
    cursor->row += count;
    return read_values(cursor, targets, present) && is_intact(cursor);
}

void format_cursor_free(format_cursor *cursor)
{
    base_buffer_free(&cursor->dictionary);
    base_buffer_free(&cursor->expanded);
    free(cursor->entries.items);
    free(cursor->pages.items);
    *cursor = (format_cursor){0};
}
