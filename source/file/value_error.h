/* Error messages for a value that does not fit its column. They quote the value, so they are not
 * for the log. Pure. */
#ifndef SOURCE_FILE_VALUE_ERROR_H
#define SOURCE_FILE_VALUE_ERROR_H

#include "base/buffer.h"
#include "schema/type.h"

#define SOURCE_NOT_UTF8                                                                            \
    "is not UTF-8; save the file as CSV UTF-8, or convert it, as with iconv -f GBK -t UTF-8"

typedef struct {
    char text[256];
} schema_shown;

/* The start of any bytes, safe for a terminal. The result may be used in place. */
schema_shown source_show(base_bytes text);

/* Sets an error: the text is not of the type, the likely cause, and what is accepted. Returns
 * false. */
bool source_refuse(base_bytes text, schema_type type, base_error *err);

#endif
