/* Knows the kinds of file that people bring and that cannot be read. Pure. */
#ifndef SOURCE_FILE_UNSUPPORTED_FORMAT_H
#define SOURCE_FILE_UNSUPPORTED_FORMAT_H

#include "base/buffer.h"

/* What a file that starts like this is and what to do with it, or NULL if it may be a table in
 * text. */
const char *source_unsupported_format(const char *path, base_bytes head);

#endif
