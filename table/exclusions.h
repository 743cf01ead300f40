/* Keeps an excluded column out when the source renames it.
 *
 * A table with `exclude` remembers its source's schemas whole, and when each origin used them. If
 * an excluded column gave way to another from one schema to the next, the new column is a suspect,
 * and no record that has it may be stored. The decision does not depend on the order of reading,
 * but it can change as more is read. Confined to the ingest thread. */
#ifndef TABLE_EXCLUSIONS_H
#define TABLE_EXCLUSIONS_H

#include "base/map.h"
#include "schema/event.h"
#include "schema/replacement.h"
#include "state/chain/source_catalog.h"

typedef struct {
    schema_layout columns; /* in lower case, and without defaults */
    bool suspect;
    bool admitted, refused; /* records in it, since the table was opened */
} table_source_schema;

/* One origin's use of one schema. */
typedef struct {
    int64_t origin; /* a hash */
    uint32_t schema;
    int64_t first_ms, last_ms;
    base_date first_date;
} table_schema_use;

/* Zero it, then set `options`. */
typedef struct {
    const schema_options *options;
    BASE_ARRAY(table_source_schema) schemas;
    BASE_ARRAY(table_schema_use) uses;
    schema_replacements names;
    bool stale; /* the times have moved since the last decision */

    base_map use_numbers;
    base_buffer key;
} table_exclusions;

/* If nothing was saved, as by release 0.1.0 or before a restore, the source catalog's columns are
 * taken to have come with all the excluded ones. */
BASE_MUST_USE bool table_exclusions_load(table_exclusions *self, const json_t *saved,
                                         const state_source_catalog *catalog);
/* The caller owns the result. */
json_t *table_exclusions_save(const table_exclusions *self);
void table_exclusions_free(table_exclusions *self);

/* Notes the schema of a change that has `all_columns`. False if it has a suspect. */
bool table_exclusions_admit(table_exclusions *self, base_bytes topic, const schema_event *event,
                            base_date date);

/* Brings the decision up to date. True if it now differs for records that were admitted or
 * refused. */
bool table_exclusions_review(table_exclusions *self);

/* The first date with a suspect, or BASE_DATE_NEVER. */
base_date table_exclusions_first_date(const table_exclusions *self);
/* Names the suspects and the ways on. */
void table_exclusions_explain(const table_exclusions *self, const char *table, char *message,
                              size_t size);
/* The operator says that the suspects are other columns. */
void table_exclusions_clear(table_exclusions *self);

#endif
