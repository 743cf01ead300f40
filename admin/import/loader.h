/* Reads the files of one date into a sorter, and takes their rows out again key by key. Confined to
 * the thread that has the table. */
#ifndef ADMIN_IMPORT_LOADER_H
#define ADMIN_IMPORT_LOADER_H

#include "admin/import/input_files.h"
#include "admin/import/schema_history.h"
#include "state/sorter.h"

/* What the steps of an import share. */
typedef struct {
    consumer_table *table;
    const consumer_import_options *options;
    consumer_import_outcome *outcome;
    consumer_shapes shapes;
    base_strings absent; /* the table's columns that a file lacked */
    base_progress progress;
    uint64_t bytes_read; /* of the files that are done */
} consumer_importer;

typedef struct {
    uint32_t file; /* its number among the date's */
    uint64_t line;
    uint32_t lane, origin;
    base_date start, end; /* in a chain; an open row ends at BASE_DATE_NEVER */
    base_bytes row;
} consumer_imported;

typedef struct {
    const consumer_importer *importer;
    const consumer_delivery_day *day;
    state_sorter sorter; /* has the current key */
    /* The current key's, by origin and then in order of time. None after the last key. */
    BASE_ARRAY(consumer_imported) rows;
} consumer_load;

/* The load must not move. Free it also after a failure. */
BASE_MUST_USE bool consumer_load_files(consumer_load *load, consumer_importer *importer,
                                       const consumer_delivery_day *day, base_error *err);
BASE_MUST_USE bool consumer_load_next(consumer_load *load, base_error *err);
/* Appends a row's key and where it stands, for a message. */
void consumer_load_describe(const consumer_load *load, const consumer_imported *row,
                            base_buffer *out);
/* Accepts a zeroed load, and leaves one. */
void consumer_load_free(consumer_load *load);

/* The stamp of this import's rows on a date, or of the cut below them. */
state_stamp consumer_import_stamp(consumer_importer *importer, base_date date, bool cuts);

#endif
