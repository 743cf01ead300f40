/* The names under which one source table's columns are published, where DDL has made them differ
 * from the names that the settings give. After RENAME COLUMN note TO remark, the source's `remark`
 * has the alias `note`, so the files keep their column. Pure. */
#ifndef STATE_CHAIN_ALIAS_H
#define STATE_CHAIN_ALIAS_H

#include "base/map.h"
#include "state/chain/timeline.h"

/* A layout's columns by their source names in lower case, and as the settings name them. */
typedef struct {
    const char **sources, **names;
    size_t count;
} state_layout_names;

/* The column names that the settings give, which all origins share. Every name in this file lives
 * as long as `memory`. */
typedef struct {
    const state_timeline *timeline;
    base_arena *memory;
    state_layout_names *layouts; /* indexed like the source catalog's layouts */
    base_map spellings;          /* from a source name in lower case to a column that has it */
} state_names;

typedef struct {
    const char *source, *name;
} state_alias;

/* Empty when zeroed. The owner frees the items. */
typedef BASE_ARRAY(state_alias) state_aliases;

/* Borrows the timeline and the arena. */
void state_names_init(state_names *, const state_timeline *, base_arena *memory);
void state_names_free(state_names *);

/* The name that the settings give. Here and below, `source` is in lower case. */
const char *state_plain_name(const state_names *, const char *source);
bool state_names_is_key(const state_names *, const char *source);
bool state_layout_has(const state_layout_names *, const char *source);

const char *state_alias_name(const state_names *, const state_aliases *, const char *source);
void state_alias_set(const state_names *, state_aliases *, const char *source, const char *name);
void state_alias_remove(state_aliases *, const char *source);
/* Makes the column that was renamed from `name`, if any, give that name up. */
void state_alias_release(state_aliases *, const char *name);

/* Returns the published name for a new column. If a renamed column is still published under that
 * name, the new one gets a suffix, as in note_2. */
const char *state_alias_claim(const state_names *, state_aliases *, const char *source);

/* A name for each of the layout's columns: the layout's own array if no alias applies. */
const char **state_alias_layout(const state_names *, state_aliases *, const state_layout_names *);

#endif
