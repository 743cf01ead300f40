#include "state/chain/fill.h"

#include "schema/row.h"
#include "state/chain/adopt.h"
#include "state/chain/migrate.h"

/* Bounds the search if the links between keys form a cycle. */
enum {
    MOVES_MAX = 100000
};

typedef struct {
    state_fold *fold;
    const state_mapping *mapping;
    schema_value *values; /* in the order of the change's own layout */
    size_t missing;
    /* Where to look next: in the changes of `moved_from`, before this stamp. */
    base_bytes moved_from, before;
} filling;

static bool take_from(filling *self, state_row row, base_bytes stamp, base_date start,
                      base_error *err)
{
    state_fold *fold = self->fold;
    row = state_row_migrate(fold->catalog, fold->day, self->mapping->origin, stamp, row,
                            &fold->memory);
    if (!state_catalog_spread(fold->catalog, row, start, fold->scratch, fold->old_values)) {
        return BASE_FAIL(err, BASE_FAILED, "a stored row is damaged");
    }
    for (size_t i = 0; i < self->mapping->layout->count; i++) {
        uint32_t column = self->mapping->columns[i];
        if (self->values[i].kind == SCHEMA_MISSING &&
            fold->old_values[column].kind != SCHEMA_MISSING) {
            self->values[i] = fold->old_values[column];
            if (self->values[i].kind >= SCHEMA_TEXT) {
                self->values[i].bytes = base_arena_copy(&fold->memory, self->values[i].bytes);
            }
            self->missing--;
        }
    }
    return true;
}

static void follow(filling *self, const state_change *change)
{
    self->moved_from = base_arena_copy(&self->fold->memory, change->old_key);
    self->before = base_arena_copy(&self->fold->memory, change->stamp);
}

/* Goes back through the first `count` changes and then the head, to where the row began. */
static bool search(filling *self, const state_key_day *key, size_t count, base_error *err)
{
    const state_day *day = self->fold->day;
    uint32_t origin = self->mapping->origin;
    const state_slot *slot = state_head_inheritance(day->timeline->roster, &key->head, origin);
    base_bytes floor = day->truncated[origin];
    self->moved_from.size = 0;
    while (count-- && self->missing) {
        const state_change *change = &key->changes.items[count];
        if (state_lane_origin(day, change->lane) != origin ||
            (slot && base_bytes_compare(change->stamp, slot->stamp) <= 0)) {
            continue;
        }
        if (change->flags & STATE_CHANGE_DELETE || base_bytes_compare(change->stamp, floor) < 0) {
            return true;
        }
        if (!take_from(self, (state_row){change->lane, change->row}, change->stamp, day->date,
                       err)) {
            return false;
        }
        if (change->old_key.size) {
            follow(self, change);
            return true;
        }
    }
    return !self->missing || !slot || !slot->live || base_bytes_compare(slot->stamp, floor) < 0 ||
           take_from(self, slot->latest, slot->stamp, slot->open ? slot->version.start : day->date,
                     err);
}

/* How many of the old key's changes came before the row left it. The two halves are on different
 * partitions, whose clocks may differ, but they share a position. */
static size_t count_before_move(const filling *self, const state_changes *changes)
{
    schema_position moved = state_stamp_moment(self->before).position;
    bool positioned = schema_position_compare(&moved, &(schema_position){0}) > 0;
    size_t by_stamp = 0, by_position = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const state_change *change = &changes->items[i];
        schema_position position = state_stamp_moment(change->stamp).position;
        if (positioned && change->flags & STATE_CHANGE_MOVES &&
            schema_position_compare(&position, &moved) == 0) {
            by_position = i + 1;
        }
        by_stamp += base_bytes_compare(change->stamp, self->before) < 0;
    }
    /* Step over the delete, and over its copies if it was delivered again. */
    size_t count = by_position ? by_position : by_stamp;
    while (count && changes->items[count - 1].flags & STATE_CHANGE_MOVES) {
        count--;
    }
    return count;
}

static bool search_all(filling *self, const state_key_day *key, const state_change *change,
                       base_error *err)
{
    const state_fold_calls *calls = &self->fold->calls;
    if (change->old_key.size) {
        follow(self, change);
    } else if (!search(self, key, (size_t)(change - key->changes.items), err)) {
        return false;
    }
    for (size_t moves = 0; self->missing && self->moved_from.size && moves < MOVES_MAX; moves++) {
        if (!calls->look_up(calls->look_up_context, self->moved_from, &key, err) ||
            !search(self, key, count_before_move(self, &key->changes), err)) {
            return false;
        }
    }
    return true;
}

bool state_fill(state_fold *fold, const state_key_day *key, const state_change *change,
                base_bytes *row, base_error *err)
{
    uint64_t naming = state_catalog_naming(fold->catalog, change->lane, change->stamp);
    filling self = {fold, state_catalog_remapping(fold->catalog, change->lane, naming),
                    fold->new_values};
    size_t count = self.mapping->layout->count;
    if (!schema_row_decode(change->row, self.values, count)) {
        return BASE_FAIL(err, BASE_FAILED, "a stored row is damaged");
    }
    for (size_t i = 0; i < count; i++) {
        if (self.values[i].kind == SCHEMA_MISSING && self.mapping->columns[i] == STATE_NO_COLUMN) {
            self.values[i].kind = SCHEMA_NULL;
        }
        self.missing += self.values[i].kind == SCHEMA_MISSING;
    }
    if (!search_all(&self, key, change, err)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (self.values[i].kind == SCHEMA_MISSING) {
            self.values[i].kind = SCHEMA_NULL;
        }
    }
    fold->unavailable += self.missing;
    fold->digest += self.missing;
    fold->row.size = 0;
    schema_row_encode(self.values, count, &fold->row);
    *row = base_arena_copy(&fold->memory, base_buffer_bytes(&fold->row));
    return true;
}
