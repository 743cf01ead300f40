/* Brings rows from files into a table: a first load, a repair, daily snapshots or a whole chain.
 * The caller has the table on loan. Confined to the site's thread. */
#ifndef CONSUMER_IMPORT_IMPORT_H
#define CONSUMER_IMPORT_IMPORT_H

#include "consumer/repair/repair.h"
#include "schema/file/file.h"

typedef struct {
    base_strings paths;
    schema_file_options file;
    base_date date;   /* or BASE_DATE_NEVER, if the files tell */
    int64_t as_of_ms; /* when on that date the rows were read; zero for its end */
    bool knows_time;  /* that was said, and not just assumed */
    bool full, chain, dry_run;
    const bool *closed_interval; /* of the chain; NULL to find it out */
} consumer_import_options;

/* Empty when zeroed. */
typedef struct {
    uint64_t rows, erased_rows;
    base_date date;    /* the last that was imported */
    bool deferred;     /* that date is published only when it closes */
    base_buffer notes; /* lines for the person who ran it; they may quote keys */
} consumer_import_outcome;

/* Begins the repair, and performs it unless it is a dry run. Free the notes also after a failure,
 * which they may explain. */
BASE_MUST_USE bool consumer_import(consumer_repair *repair, consumer_site *site, const char *table,
                                   const consumer_import_options *options,
                                   consumer_import_outcome *outcome, base_error *err);

#endif
