/* The reader of Hive text files, with a row on each line. */
#include <inttypes.h>

#include "format/driver.h"
#include "format/text/blocks.h"
#include "format/text/field.h"

typedef struct {
    format_read_context *source;
    uint64_t offset;    /* in the file, of the first byte that `packed` has not had */
    base_buffer packed; /* read, but not yet decompressed */
    base_buffer text;
    size_t line_start;
    uint64_t lines_read;
    schema_value *row;
    base_buffer probed; /* a copy of a line, because decoding unescapes it in place */
} text_reader;

static bool start(format_read_context *source, void **out, base_error *err)
{
    text_reader *reader = *out = base_alloc(1, sizeof *reader);
    reader->source = source;
    reader->row = base_alloc(source->column_count, sizeof *reader->row);
    return source->input.bytes || source->coder.codec == FORMAT_UNCOMPRESSED ||
           BASE_FAIL(err, BASE_FAILED, "it is cut short");
}

static void drop_front(base_buffer *buffer, size_t size)
{
    if (size) {
        buffer->size -= size;
        memmove(buffer->data, buffer->data + size, buffer->size);
    }
}

static bool load_block(text_reader *reader, base_error *err)
{
    format_read_context *source = reader->source;
    size_t size = BASE_MIN(FORMAT_TEXT_PACKED_MAX - reader->packed.size,
                           source->input.bytes - reader->offset);
    if (!format_input_advance(&source->input, reader->offset, size, &reader->packed, err)) {
        return false;
    }
    reader->offset += size;
    base_reader in = base_reader_of(base_buffer_bytes(&reader->packed));
    if (!format_block_read(&source->coder, &in, &reader->text)) {
        return BASE_FAIL(err, BASE_FAILED, "the block at byte %" PRIu64 " is damaged or cut short",
                         reader->offset - reader->packed.size);
    }
    drop_front(&reader->packed, reader->packed.size - base_reader_left(&in));
    return true;
}

/* Points *end at the line feed that ends the next line, or at NULL after the last. */
static bool find_line(text_reader *reader, uint8_t **end, base_error *err)
{
    base_buffer *text = &reader->text;
    for (size_t seen = reader->line_start;;) {
        *end = seen < text->size ? memchr(text->data + seen, '\n', text->size - seen) : NULL;
        if (*end) {
            return true;
        }
        drop_front(text, reader->line_start);
        reader->line_start = 0;
        seen = text->size;
        if (reader->offset == reader->source->input.bytes && reader->packed.size == 0) {
            return seen == 0 || BASE_FAIL(err, BASE_FAILED, "its last line is cut short");
        }
        if (seen > FORMAT_BLOCK_MAX) {
            return BASE_FAIL(err, BASE_FAILED, "a line is above %zu bytes", FORMAT_BLOCK_MAX);
        }
        if (!load_block(reader, err)) {
            return false;
        }
    }
}

static bool decode_line(text_reader *reader, uint8_t *at, const uint8_t *end, const bool *wanted,
                        uint64_t number, base_error *err)
{
    const format_read_context *source = reader->source;
    for (size_t i = 0; i < source->column_count; i++, at++) {
        const schema_column *column = &source->columns[i];
        bool escaped = false;
        uint8_t *field = at;
        at += format_escaped_field_end(at, end, FORMAT_HIVE_DELIMITER, &escaped) - at;
        reader->row[i].kind = SCHEMA_NULL;
        if (*at == '\r' || (wanted[i] && !format_field_read(field, (size_t)(at - field), escaped,
                                                            column->type, &reader->row[i]))) {
            return BASE_FAIL(err, BASE_FAILED, "column %s is damaged at row %" PRIu64, column->name,
                             number);
        }
        if ((at == end) != (i + 1 == source->column_count)) {
            return BASE_FAIL(err, BASE_FAILED,
                             "row %" PRIu64 " does not have the %zu columns of its manifest",
                             number, source->column_count);
        }
    }
    return true;
}

static bool next(void *self, const schema_value **row, base_error *err)
{
    text_reader *reader = self;
    uint8_t *end;
    if (!find_line(reader, &end, err)) {
        return false;
    }
    if (!end) {
        return true;
    }
    if (!decode_line(reader, reader->text.data + reader->line_start, end, reader->source->wanted,
                     ++reader->lines_read, err)) {
        return false;
    }
    reader->line_start = (size_t)(end + 1 - reader->text.data);
    *row = reader->row;
    return true;
}

/* Compares the next line or, if `seeking`, the last one that is loaded. If that is before the
 * sought rows, moves past it. */
static bool probe_line(text_reader *reader, uint8_t *end, bool seeking, const format_search *search,
                       int *order, base_error *err)
{
    uint8_t *line = reader->text.data + reader->line_start;
    const uint8_t *limit = reader->text.data + reader->text.size;
    uint64_t number = reader->lines_read + 1;
    for (uint8_t *later; seeking && (later = memchr(end + 1, '\n', (size_t)(limit - end - 1)));) {
        line = end + 1;
        end = later;
        number++;
    }
    base_buffer *copy = &reader->probed;
    base_buffer_set(copy, (base_bytes){line, (size_t)(end + 1 - line)});
    if (!decode_line(reader, copy->data, copy->data + copy->size - 1, search->columns, number,
                     err)) {
        return false;
    }
    *order = search->compare(search->context, reader->row);
    if (*order < 0) {
        reader->line_start = (size_t)(end + 1 - reader->text.data);
        reader->lines_read = number;
    }
    return true;
}

static bool find(void *self, const format_search *search, int *order, base_error *err)
{
    text_reader *reader = self;
    for (bool seeking = true;; seeking &= *order < 0) {
        uint8_t *end;
        *order = -1;
        if (!find_line(reader, &end, err) ||
            (end && !probe_line(reader, end, seeking, search, order, err))) {
            return false;
        }
        if (!end || (*order >= 0 && !seeking)) {
            return true;
        }
    }
}

static void release(void *self)
{
    text_reader *reader = self;
    base_buffer_free(&reader->packed);
    base_buffer_free(&reader->text);
    base_buffer_free(&reader->probed);
    free(reader->row);
    free(reader);
}

static size_t memory(const format_file *file, const format_read_context *source)
{
    (void)file;
    return 3 * FORMAT_TEXT_PACKED_MAX + source->column_count * sizeof(schema_value);
}

const format_reader format_text_reader = {start, next, find, release, memory};
