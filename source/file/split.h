/* Splits one row of a text into its cells, and changes no byte. Pure.
 *
 * libcsv does not serve: it cannot tell a quoted "\N" from a NULL, counts no lines, knows none of
 * Hive's escapes, and takes three times as long. */
#ifndef SOURCE_FILE_SPLIT_H
#define SOURCE_FILE_SPLIT_H

#include "base/arena.h"

enum {
    /* A spreadsheet's width, as it may pad every row to that. */
    SCHEMA_CELLS_MAX = 16384
};

/* How a cell holds a delimiter or a line break. */
typedef enum {
    SCHEMA_GUARD_NONE,
    SCHEMA_GUARD_QUOTES,
    SCHEMA_GUARD_BACKSLASH,
} schema_guard;

typedef struct {
    uint8_t delimiter;
    schema_guard guard;
} schema_dialect;

typedef struct {
    base_bytes text; /* without the quotes around it */
    bool quoted;
    bool encoded; /* it has doubled quotes or backslashes */
} schema_cell;

typedef struct {
    schema_cell cells[SCHEMA_CELLS_MAX];
    size_t count;
    size_t inner_lines; /* line breaks within quotes, up to the end or the faulty quote */
    const uint8_t *next;
} schema_cells;

typedef enum {
    SCHEMA_SPLIT_ROW,
    SCHEMA_SPLIT_UNENDED, /* the text ends in the row, which is whole if the file ends there too */
    SCHEMA_SPLIT_OPEN_QUOTE,
    SCHEMA_SPLIT_STRAY_QUOTE,
    SCHEMA_SPLIT_TOO_WIDE,
} schema_split_result;

/* Splits the first row of `text`, which must not be empty. The cells borrow from it. */
schema_split_result schema_split(schema_dialect dialect, base_reader text, schema_cells *row);

/* Why a row does not split, for the last three results. */
const char *schema_split_fault(schema_split_result result);

/* Whether a cell has neither quotes nor anything but spaces. */
bool schema_cell_is_blank(const schema_cell *cell);

/* Whether the row is written like "a, b, c", with a space before every later cell's bare text. */
bool schema_cells_are_spaced(const schema_cells *row);
/* Drops those spaces from a row that has them. */
void schema_cells_unspace(schema_cells *row);

/* Undoes the guard of an encoded cell. False if it has a backslash that is no escape. */
BASE_MUST_USE bool schema_cell_decode(const schema_cell *cell, uint8_t delimiter,
                                      base_arena *memory, base_bytes *text);

/* Without the spaces, tabs and no-break spaces around it. */
base_bytes schema_trim(base_bytes text);

#endif
