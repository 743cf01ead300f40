/* Reads the rows that closed on a date, or those that opened, in key order and converted to a given
 * schema. It refuses files that are damaged, out of order or wrongly dated; damage may show as late
 * as the end of its file. Confined to one thread at a time. */
#ifndef SINK_SCAN_VERSION_READER_H
#define SINK_SCAN_VERSION_READER_H

#include "schema/cast.h"
#include "sink/raw_reader.h"
#include "sink/scan/read_schema.h"

typedef struct {
    base_bytes key;
    base_date start;
    base_date date;             /* on which it was published */
    const schema_value *values; /* for each of the read schema's columns */
} sink_version;

typedef struct {
    bool valid;
    sink_version version; /* lasts until the reader moves */
    uint64_t digits;      /* base_bytes_digits of its key */

    const sink_date_files *date_files;
    const sink_read_schema *schema;
    bool closed, projects;
    size_t leading; /* columns before the source's */
    size_t *places; /* in the file, of each of the read schema's columns; SIZE_MAX if it has none */
    size_t key_places[SCHEMA_KEY_COLUMNS_MAX];
    bool *wanted, *keyed; /* for each of the file's columns */
    base_date end;
    base_date_text date_text, end_text;

    sink_raw_reader raw;
    base_buffer key, previous_key;
    schema_value *values;
    schema_caster caster;

    const schema_key *sought_key; /* NULL unless it searches */
    base_bytes sought;
} sink_version_reader;

/* Borrows the date's files and the read schema. With `keys_only`, only the key columns' values are
 * valid. */
void sink_version_reader_init(sink_version_reader *reader, const sink_date_files *date_files,
                              bool closed, const sink_read_schema *schema, bool keys_only);
void sink_version_reader_free(sink_version_reader *reader);

/* Moves to the next row, or on the first call to the first, and sets `valid`. */
BASE_MUST_USE bool sink_version_reader_next(sink_version_reader *reader, base_error *err);
/* Call in place of the first sink_version_reader_next: from then on the reader returns only the
 * rows in which `key` encodes as `sought`. `key` is the read schema's key, or its first columns.
 * Borrows both. */
BASE_MUST_USE bool sink_version_reader_find(sink_version_reader *reader, const schema_key *key,
                                            base_bytes sought, base_error *err);

#endif
