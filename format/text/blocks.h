/* Compressed text as Hadoop's codecs read it: gzip members or Zstandard frames end to end, or
 * Snappy blocks that each follow their plain and their packed size (4 bytes each, big-endian).
 * Confined to the coder's thread. */
#ifndef FORMAT_TEXT_BLOCKS_H
#define FORMAT_TEXT_BLOCKS_H

#include "format/codec.h"

/* Hadoop needs a Snappy block to fit 256 KiB, both plain and packed. */
#define FORMAT_TEXT_BLOCK_BYTES (192 * BASE_KIB)
#define FORMAT_TEXT_PACKED_MAX (256 * BASE_KIB)

/* Appends a block of at most FORMAT_TEXT_BLOCK_BYTES. An empty one must be the last. */
void format_block_write(format_coder *coder, base_bytes plain, base_buffer *out);
/* Consumes a block and appends its text; false if it is damaged or cut short. */
BASE_MUST_USE bool format_block_read(format_coder *coder, base_reader *in, base_buffer *out);

#endif
