/* Parses one setting's text and stores its value. For the main thread. */
#ifndef CONFIG_ASSIGN_H
#define CONFIG_ASSIGN_H

#include "base/arena.h"
#include "config/known.h"

/* Replaces the earlier value; an empty one unsets a text or a list. What it stores lives in
 * `memory`, and is never changed in place, so `values` may be a shallow copy of other values. A
 * `historic` setting (config/known.h) is also recorded, normalised, in the table's `history`. */
BASE_MUST_USE bool config_assign(config_values *values, const config_setting *setting,
                                 const char *key, const char *text, base_arena *memory,
                                 base_error *err);

/* Appends to a list in `memory`, leaving any copy of the list as it is. */
void config_append(base_strings *list, const char *text, base_arena *memory);

#endif
