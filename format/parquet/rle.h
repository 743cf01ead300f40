/* Parquet's hybrid of run-length encoding and bit packing, for numbers of up to 16 bits. Each run
 * starts with a varint: twice the count of a repeated number, or one more than twice the count of
 * packed groups of eight. */
#ifndef FORMAT_PARQUET_RLE_H
#define FORMAT_PARQUET_RLE_H

#include "base/buffer.h"

enum {
    SINK_RUNS_BITS_MAX = 16
};

void sink_runs_write(const uint16_t *numbers, size_t count, unsigned bits, base_buffer *out);
/* Appends a run of one number. */
void sink_runs_repeat(uint16_t number, size_t count, unsigned bits, base_buffer *out);

/* Zero it, then set `in` and `bits`. */
typedef struct {
    base_reader in;
    unsigned bits;
    uint64_t left; /* in this run */
    bool packed;
    uint32_t held; /* the repeated number, or bits that were read ahead */
    unsigned held_bits;
} sink_runs;

/* Past the end, or on damage, `in` fails. */
void sink_runs_read(sink_runs *runs, uint16_t *numbers, size_t count);

#endif
