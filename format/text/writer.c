/* The writer of Hive text files, with a line for each row. */
#include "format/driver.h"
#include "format/text/blocks.h"
#include "format/text/field.h"

typedef struct {
    format_write_context *target;
    base_buffer lines, packed;
} text_writer;

static void *start(format_write_context *target)
{
    text_writer *writer = base_alloc(1, sizeof *writer);
    writer->target = target;
    return writer;
}

/* Writes at least one block. */
static bool write_lines(text_writer *writer, base_error *err)
{
    base_reader rest = base_reader_of(base_buffer_bytes(&writer->lines));
    do {
        size_t size = BASE_MIN(base_reader_left(&rest), FORMAT_TEXT_BLOCK_BYTES);
        writer->packed.size = 0;
        format_block_write(&writer->target->coder, base_read_bytes(&rest, size), &writer->packed);
        if (!format_output_write(&writer->target->output, base_buffer_bytes(&writer->packed),
                                 err)) {
            return false;
        }
    } while (base_reader_left(&rest));
    writer->lines.size = 0;
    writer->target->full = writer->target->output.bytes >= writer->target->part_bytes;
    /* Frees a buffer that a huge value has enlarged, rather than keep it for the rest of the
     * file. */
    if (writer->lines.capacity > 4 * BASE_MIB) {
        base_buffer_free(&writer->lines);
    }
    return true;
}

static bool add(void *self, const schema_value *row, base_error *err)
{
    text_writer *writer = self;
    const format_write_context *target = writer->target;
    for (size_t i = 0; i < target->column_count; i++) {
        format_field_write(&row[i], &writer->lines);
        base_buffer_put(&writer->lines,
                        i + 1 < target->column_count ? FORMAT_HIVE_DELIMITER : '\n');
    }
    /* Short of a whole block, so that the last line seldom spills into a tiny one. */
    return writer->lines.size < BASE_MIN(FORMAT_TEXT_BLOCK_BYTES * 7 / 8, target->part_bytes) ||
           write_lines(writer, err);
}

/* A compressed file without rows still needs its empty block. */
static bool finish(void *self, base_error *err)
{
    text_writer *writer = self;
    return (writer->lines.size == 0 && writer->target->output.bytes) || write_lines(writer, err);
}

static void release(void *self)
{
    text_writer *writer = self;
    base_buffer_free(&writer->lines);
    base_buffer_free(&writer->packed);
    free(writer);
}

const format_writer format_text_writer = {start, add, NULL, finish, release};
