#include "format/text/blocks.h"

#include <endian.h>

void format_block_write(format_coder *coder, base_bytes plain, base_buffer *out)
{
    BASE_ASSERT(plain.size <= FORMAT_TEXT_BLOCK_BYTES);
    if (coder->codec != FORMAT_SNAPPY) {
        format_compress(coder, plain, out);
        return;
    }
    uint32_t size = htobe32((uint32_t)plain.size);
    base_buffer_append(out, &size, sizeof size);
    if (plain.size) {
        base_buffer_append(out, &size, sizeof size);
        size_t start = out->size;
        format_compress(coder, plain, out);
        size = htobe32((uint32_t)(out->size - start));
        memcpy(out->data + start - sizeof size, &size, sizeof size);
    }
}

static uint32_t read_size(base_reader *in)
{
    uint32_t size;
    base_read_into(in, &size, sizeof size);
    return be32toh(size);
}

bool format_block_read(format_coder *coder, base_reader *in, base_buffer *out)
{
    if (coder->codec != FORMAT_SNAPPY) {
        size_t max_bytes =
            coder->codec == FORMAT_UNCOMPRESSED ? base_reader_left(in) : FORMAT_TEXT_BLOCK_BYTES;
        return format_decompress(coder, in, max_bytes, out) == FORMAT_COMPLETE;
    }
    size_t start = out->size, size = read_size(in);
    if (size == 0) {
        return !in->failed && base_reader_left(in) == 0;
    }
    base_reader packed = base_reader_of(base_read_bytes(in, read_size(in)));
    return !in->failed &&
           format_decompress(coder, &packed, FORMAT_TEXT_BLOCK_BYTES, out) == FORMAT_COMPLETE &&
           out->size - start == size;
}
