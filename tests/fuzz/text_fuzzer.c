/* The reader of published text. The input's first byte picks the codec. */
#include "format/driver.h"
#include "tests/fuzz/reading.h"
#include "tests/fuzz/support.h"

void fuzz(base_reader input)
{
    format_codec codec = base_read_byte(&input) % (FORMAT_ZSTD + 1);
    char *path = base_format("part%s", format_extension(FORMAT_TEXT, codec));
    fuzz_read_part(path, input);
    free(path);
}
