/* The spellings that exports use beyond those of schema_parse. None has two meanings. Pure. */
#ifndef SOURCE_FILE_LENIENT_PARSE_H
#define SOURCE_FILE_LENIENT_PARSE_H

#include "base/arena.h"
#include "schema/text.h"

/* Like schema_parse, for a type that is neither string nor binary. MySQL's zero date is NULL. */
BASE_MUST_USE bool source_parse_leniently(base_bytes text, schema_type type, schema_value *value);

/* Reads hex after \x or 0x. Anything else is in Hive text base64 or Sqoop's spaced hex, and
 * elsewhere the bytes themselves. The value borrows from the text or from `memory`. */
BASE_MUST_USE bool source_parse_binary(base_bytes text, bool hive, base_arena *memory,
                                       schema_value *value);

#endif
