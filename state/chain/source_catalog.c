#include "state/chain/source_catalog.h"

void state_roster_init(state_roster *roster)
{
    *roster = (state_roster){.horizon = BASE_DATE_ALWAYS,
                             .ddl_since = BASE_DATE_ALWAYS,
                             .ownerless = STATE_NO_ORIGIN,
                             .loaded = BASE_DATE_ALWAYS,
                             .last_import = BASE_DATE_ALWAYS};
}

void state_roster_free(state_roster *roster)
{
    BASE_EACH (origin, &roster->origins) {
        free(origin->name);
        free(origin->source);
        free(origin->connector);
    }
    BASE_EACH (layout, &roster->layouts) {
        schema_layout_free(layout);
    }
    BASE_EACH (gap, &roster->gaps) {
        free(gap->description);
    }
    BASE_EACH (statement, &roster->statements) {
        free(statement->table);
        free(statement->to);
    }
    base_strings_free(&roster->key.names);
    state_column_log_free(&roster->columns);
    free(roster->origins.items);
    free(roster->layouts.items);
    free(roster->lanes.items);
    free(roster->truncates.items);
    free(roster->statements.items);
    free(roster->failovers.items);
    free(roster->gaps.items);
    free(roster->waivers.items);
    state_roster_init(roster);
}

uint32_t state_roster_origin(state_roster *roster, const state_origin *origin)
{
    BASE_EACH (known, &roster->origins) {
        if (strcmp(known->name, origin->name) == 0 && strcmp(known->source, origin->source) == 0) {
            return (uint32_t)(known - roster->origins.items);
        }
    }
    BASE_PUSH(&roster->origins, {base_strdup(origin->name), base_strdup(origin->source),
                                 base_strdup(origin->connector), origin->topic});
    return (uint32_t)roster->origins.count - 1;
}

uint32_t state_roster_find_origin(const state_roster *roster, const char *name)
{
    for (uint32_t i = 0; name && i < roster->origins.count; i++) {
        if (strcmp(roster->origins.items[i].name, name) == 0) {
            return i;
        }
    }
    return STATE_NO_ORIGIN;
}

uint32_t state_roster_ownerless(state_roster *roster)
{
    char name[] = "(imported)";
    return roster->ownerless = state_roster_origin(roster, &(state_origin){name, name, name});
}

uint32_t state_roster_layout(state_roster *roster, const schema_layout *layout)
{
    BASE_EACH (known, &roster->layouts) {
        if (schema_layout_equal(known, layout)) {
            return (uint32_t)(known - roster->layouts.items);
        }
    }
    schema_layout_copy(layout, BASE_PUSH(&roster->layouts, {0}));
    return (uint32_t)roster->layouts.count - 1;
}

uint32_t state_roster_lane(state_roster *roster, uint32_t origin, uint32_t layout,
                           const schema_position *position, base_date date)
{
    BASE_EACH (known, &roster->lanes) {
        if (known->origin == origin && known->layout == layout && !known->imported &&
            known->snapshot == (position != NULL) &&
            (!position || (known->first_date == date &&
                           schema_position_compare(&known->reads.position, position) == 0))) {
            return (uint32_t)(known - roster->lanes.items);
        }
    }
    BASE_PUSH(&roster->lanes, {.origin = origin,
                               .layout = layout,
                               .first_date = BASE_DATE_NEVER,
                               .first_record_ms = INT64_MAX,
                               .snapshot = position != NULL,
                               .reads = {position ? *position : (schema_position){0}}});
    return (uint32_t)roster->lanes.count - 1;
}

uint32_t state_roster_import_lane(state_roster *roster, uint32_t origin, uint32_t layout)
{
    if (origin == STATE_NO_ORIGIN) {
        origin = state_roster_ownerless(roster);
    }
    BASE_EACH (known, &roster->lanes) {
        if (known->origin == origin && known->layout == layout && known->imported) {
            return (uint32_t)(known - roster->lanes.items);
        }
    }
    BASE_PUSH(&roster->lanes,
              {origin, layout, BASE_DATE_NEVER, .first_record_ms = INT64_MAX, .imported = true});
    return (uint32_t)roster->lanes.count - 1;
}

static state_statement *find_statement(const state_roster *roster, const state_statement *statement)
{
    base_bytes stamp = state_stamp_bytes(&statement->stamp);
    BASE_EACH (known, &roster->statements) {
        if (known->verb == statement->verb && strcmp(known->table, statement->table) == 0 &&
            strcmp(known->to ? known->to : "", statement->to ? statement->to : "") == 0 &&
            state_same_statement(state_stamp_bytes(&known->stamp), stamp)) {
            return known;
        }
    }
    return NULL;
}

bool state_roster_withdraw(state_roster *roster, const state_statement *statement)
{
    state_statement *known = find_statement(roster, statement);
    if (known) {
        free(known->table);
        free(known->to);
        BASE_KEEP(other, &roster->statements, other != known);
    }
    return known != NULL;
}

bool state_roster_statement(state_roster *roster, const state_statement *statement)
{
    if (find_statement(roster, statement)) {
        return false;
    }
    state_statement *copy = BASE_PUSH(&roster->statements, *statement);
    copy->table = base_strdup(statement->table);
    copy->to = statement->to ? base_strdup(statement->to) : NULL;
    return true;
}

bool state_has_streamed(const state_roster *roster)
{
    BASE_EACH (lane, &roster->lanes) {
        if (!lane->imported) {
            return true;
        }
    }
    return false;
}

void state_roster_waive(state_roster *roster, state_place place, base_date horizon)
{
    /* A record between two unreadable ones must not be waived with them, while there is room. */
    enum {
        EXACT_WAIVERS_MAX = 1000
    };
    bool exact = horizon == BASE_DATE_ALWAYS && roster->waivers.count < EXACT_WAIVERS_MAX;
    for (size_t i = roster->waivers.count; i--;) {
        state_waiver *known = &roster->waivers.items[i];
        if (state_same_partition(known->first, place) && known->horizon == horizon &&
            (!exact || known->last_offset + 1 == place.offset)) {
            known->first.offset = BASE_MIN(known->first.offset, place.offset);
            known->last_offset = BASE_MAX(known->last_offset, place.offset);
            known->too_late = roster->too_late;
            return;
        }
    }
    BASE_PUSH(&roster->waivers, {place, place.offset, horizon, roster->too_late});
}

bool state_is_waived(const state_roster *roster, state_place place, base_date date)
{
    BASE_EACH (waiver, &roster->waivers) {
        bool unreadable = waiver->horizon == BASE_DATE_ALWAYS && date == BASE_DATE_NEVER;
        if (state_same_partition(waiver->first, place) && place.offset >= waiver->first.offset &&
            place.offset <= waiver->last_offset && (unreadable || date < waiver->horizon)) {
            return true;
        }
    }
    return false;
}
