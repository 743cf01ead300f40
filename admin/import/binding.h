/* Matches a file's columns with the table's. Confined to the thread that has the table. */
#ifndef ADMIN_IMPORT_BINDING_H
#define ADMIN_IMPORT_BINDING_H

#include "admin/import/schema_history.h"
#include "source/file/file.h"

/* Where things are in the rows that the file gives. The layout's columns come first. */
typedef struct {
    uint32_t layout; /* in the table's source catalog */
    size_t width;    /* of the layout */
    size_t key[SCHEMA_KEY_COLUMNS_MAX];
    size_t start, end; /* strings, in a chain */
    size_t origin;     /* a string, or SIZE_MAX */
} admin_binding;

/* Selects the file's columns, with the types that they have on `date`. Enters their layout in the
 * source catalog, and the key too if the table has none. Appends the table's columns that the file
 * lacks, and may lack, to `absent`. A failure is BASE_INVALID, and leaves it to the caller to name
 * the file. */
BASE_MUST_USE bool admin_bind(table_handle *table, const admin_schema_history *schema_history,
                              source_file *file, base_date date, bool chain, admin_binding *binding,
                              base_strings *absent, base_error *err);

#endif
