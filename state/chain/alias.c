#include "state/chain/alias.h"

/* Copies the text into the arena, and frees the original. */
static const char *keep(const state_names *names, char *text)
{
    const char *kept = base_arena_text(names->memory, base_bytes_of(text));
    free(text);
    return kept;
}

static const char *output_name(const state_names *names, const char *source)
{
    return keep(names, schema_output_name(names->timeline->options->renames, source));
}

void state_names_init(state_names *names, const state_timeline *timeline, base_arena *memory)
{
    const state_source_catalog *catalog = timeline->catalog;
    *names = (state_names){
        timeline, memory, base_arena_alloc(memory, catalog->layouts.count, sizeof *names->layouts)};
    for (size_t number = 0; number < catalog->layouts.count; number++) {
        const schema_layout *layout = &catalog->layouts.items[number];
        state_layout_names *named = &names->layouts[number];
        *named = (state_layout_names){base_arena_alloc(memory, layout->count, sizeof(char *)),
                                      base_arena_alloc(memory, layout->count, sizeof(char *)),
                                      layout->count};
        for (size_t i = 0; i < layout->count; i++) {
            named->sources[i] = keep(names, schema_name_lower(layout->items[i].name));
            named->names[i] = output_name(names, layout->items[i].name);
            base_map_put(&names->spellings, base_bytes_of(named->sources[i]),
                         i * catalog->layouts.count + number);
        }
    }
}

void state_names_free(state_names *names)
{
    base_map_free(&names->spellings);
}

/* A `rename` setting with capitals matches only that exact spelling, which DDL need not use. So the
 * name comes from a layout that has the column, if there is one. */
const char *state_plain_name(const state_names *names, const char *source)
{
    size_t place, layouts = names->timeline->catalog->layouts.count;
    return base_map_get(&names->spellings, base_bytes_of(source), &place)
               ? names->layouts[place % layouts].names[place / layouts]
               : output_name(names, source);
}

bool state_names_is_key(const state_names *names, const char *source)
{
    bool found = false;
    BASE_EACH (column, &names->timeline->catalog->key.names) {
        char *lower = schema_name_lower(*column);
        found |= strcmp(lower, source) == 0;
        free(lower);
    }
    return found;
}

bool state_layout_has(const state_layout_names *layout, const char *source)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (strcmp(layout->sources[i], source) == 0) {
            return true;
        }
    }
    return false;
}

static const state_alias *find_source(const state_aliases *aliases, const char *source)
{
    BASE_EACH (alias, aliases) {
        if (strcmp(alias->source, source) == 0) {
            return alias;
        }
    }
    return NULL;
}

static const state_alias *find_name(const state_aliases *aliases, const char *name)
{
    BASE_EACH (alias, aliases) {
        if (strcmp(alias->name, name) == 0) {
            return alias;
        }
    }
    return NULL;
}

const char *state_alias_name(const state_names *names, const state_aliases *aliases,
                             const char *source)
{
    const state_alias *alias = find_source(aliases, source);
    return alias ? alias->name : state_plain_name(names, source);
}

void state_alias_set(const state_names *names, state_aliases *aliases, const char *source,
                     const char *name)
{
    state_alias_remove(aliases, source);
    if (strcmp(name, state_plain_name(names, source)) != 0) {
        BASE_PUSH(aliases, {source, name});
    }
}

void state_alias_remove(state_aliases *aliases, const char *source)
{
    BASE_KEEP(alias, aliases, strcmp(alias->source, source) != 0);
}

void state_alias_release(state_aliases *aliases, const char *name)
{
    BASE_KEEP(alias, aliases, strcmp(alias->name, name) != 0);
}

const char *state_alias_claim(const state_names *names, state_aliases *aliases, const char *source)
{
    const char *plain = state_plain_name(names, source), *name = plain;
    if (find_source(aliases, source)) {
        return state_alias_name(names, aliases, source);
    }
    /* Key columns are found by name, so a new key column takes its name back from any alias. */
    if (state_names_is_key(names, source)) {
        state_alias_release(aliases, plain);
    }
    for (int suffix = 2; find_name(aliases, name); suffix++) {
        name = output_name(names, keep(names, base_format("%s_%d", plain, suffix)));
    }
    state_alias_set(names, aliases, source, name);
    return name;
}

const char **state_alias_layout(const state_names *names, state_aliases *aliases,
                                const state_layout_names *layout)
{
    for (size_t i = 0; aliases->count && i < layout->count; i++) {
        const state_alias *holder = find_name(aliases, layout->names[i]);
        if (holder && state_layout_has(layout, holder->source)) {
            state_alias_claim(names, aliases, layout->sources[i]);
        }
    }
    const char **named = layout->names;
    for (size_t i = 0; aliases->count && i < layout->count; i++) {
        const state_alias *alias = find_source(aliases, layout->sources[i]);
        if (alias && named == layout->names) {
            named = base_arena_alloc(names->memory, layout->count, sizeof *named);
            memcpy(named, layout->names, layout->count * sizeof *named);
        }
        if (alias) {
            named[i] = alias->name;
        }
    }
    return named;
}
