/* Which new columns could be an excluded column under another name. Pure. */
#ifndef SCHEMA_REPLACEMENT_H
#define SCHEMA_REPLACEMENT_H

#include "schema/layout.h"

/* The names are those of the layouts' columns, and in lower case. */
typedef struct {
    base_strings excluded;
    base_strings cleared;  /* known to be other columns */
    base_strings gone;     /* excluded, and replaced by a suspect */
    base_strings suspects; /* count as excluded, since they may be renamed in their turn */
} schema_replacements;

/* Whether an excluded column of `old` has left its place, and `new` has another in that place or
 * of its type that is not yet a suspect. With `record`, adds them to `gone` and `suspects`. */
bool schema_find_replacements(schema_replacements *self, const schema_layout *old,
                              const schema_layout *new, bool record);

#endif
