/* A file that is written from front to back, and counted and checksummed on the way. Confined to
 * one thread at a time. */
#ifndef FORMAT_OUTPUT_H
#define FORMAT_OUTPUT_H

#include "base/buffer.h"

/* Closed when zeroed. */
typedef struct {
    char *path;
    int fd;
    uint64_t bytes;
    size_t unsent_bytes; /* written since write-back was last started */
    struct XXH3_state_s *hash;
    base_buffer pending;
} format_output;

/* Creates or truncates the file. Close it even after a failure. */
BASE_MUST_USE bool format_output_open(format_output *output, const char *path, base_error *err);
BASE_MUST_USE bool format_output_write(format_output *output, base_bytes bytes, base_error *err);
/* Syncs the file and gives its XXH3. */
BASE_MUST_USE bool format_output_finish(format_output *output, uint64_t *checksum, base_error *err);
void format_output_close(format_output *output);

#endif
