#include "state/chain/sequence.h"

#include "state/chain/adopt.h"

static int compare_changes(const void *left, const void *right, void *day)
{
    const state_change *a = left, *b = right;
    if (a->origin != b->origin) {
        return BASE_ORDER(a->origin, b->origin);
    }
    int order = state_day_compare(day, a->origin, a->stamp, b->stamp);
    return order ? order
                 : BASE_ORDER(a->flags & STATE_CHANGE_FILLED, b->flags & STATE_CHANGE_FILLED);
}

void state_changes_order(const state_day *day, state_changes *changes)
{
    const state_timeline *timeline = day->timeline;
    bool sorted = true;
    BASE_EACH (change, changes) {
        change->origin = timeline->roster->lanes.items[change->lane].origin;
        if (timeline->renames.count) {
            change->origin = state_slot_origin(timeline, change->origin, change->stamp);
        }
        sorted = sorted && (change == changes->items ||
                            compare_changes(change - 1, change, (void *)day) <= 0);
    }
    if (!sorted) {
        qsort_r(changes->items, changes->count, sizeof *changes->items, compare_changes,
                (void *)day);
    }
}

bool state_change_reaches(const state_day *day, const state_change *change,
                          const state_change *other)
{
    state_delivery own = state_stamp_delivery(change->stamp),
                   next = state_stamp_delivery(other->stamp);
    return state_day_compare(day, change->origin, change->stamp, other->stamp) < 0 ||
           (change->hidden && own.flags & STATE_STAMP_IN_ORDER &&
            (!state_same_offsets(&own, &next) ||
             own.offset - (int64_t)change->hidden < next.offset));
}

static bool is_same_position(const state_change *a, const state_change *b, bool with_row)
{
    state_stamp_fields left = state_stamp_read(a->stamp), right = state_stamp_read(b->stamp);
    if (!with_row && left.flags & STATE_STAMP_ROWS_RESTART) {
        left.moment.position.parts[SCHEMA_POSITION_PARTS - 1] =
            right.moment.position.parts[SCHEMA_POSITION_PARTS - 1];
    }
    return schema_position_compare(&left.moment.position, &right.moment.position) == 0;
}

/* Whether the change's transaction also came in order. Copies sort just below their originals. */
static bool is_redelivered(const state_changes *changes, size_t index)
{
    state_delivery copy = state_stamp_delivery(changes->items[index].stamp);
    for (size_t i = index + 1; copy.flags & STATE_STAMP_OUT_OF_ORDER && i < changes->count; i++) {
        state_delivery next = state_stamp_delivery(changes->items[i].stamp);
        if (!state_same_transaction(&copy, &next)) {
            break;
        }
        if (next.flags & STATE_STAMP_IN_ORDER) {
            return is_same_position(&changes->items[index], &changes->items[i], false);
        }
    }
    return false;
}

/* A replay reads a record again whose change was kept. */
static bool is_read_again(const state_changes *changes, size_t index)
{
    const state_change *change = &changes->items[index];
    if (index + 1 == changes->count || !(change[1].flags & STATE_CHANGE_FILLED)) {
        return false;
    }
    return base_bytes_equal(change->stamp, change[1].stamp);
}

static void drop_copies(state_changes *changes)
{
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (!is_redelivered(changes, i) && !is_read_again(changes, i)) {
            changes->items[kept++] = changes->items[i];
        }
    }
    changes->count = kept;
}

static bool is_lone_insert(const state_change *change)
{
    return (change->flags & (STATE_CHANGE_EXPECTATION | STATE_CHANGE_DELETE)) ==
               STATE_CHANGE_WAS_ABSENT &&
           !change->hidden;
}

static bool is_in_transaction(const state_change *a, const state_change *b)
{
    state_delivery left = state_stamp_delivery(a->stamp), right = state_stamp_delivery(b->stamp);
    return a->origin == b->origin && state_same_transaction(&left, &right);
}

/* The next delete in an insert's transaction, or zero. */
static size_t find_delete(const state_changes *changes, size_t insert)
{
    const state_change *all = changes->items;
    for (size_t i = insert + 1; i < changes->count && is_in_transaction(&all[insert], &all[i]);
         i++) {
        if (all[i].flags & STATE_CHANGE_DELETE) {
            return i;
        }
    }
    return 0;
}

/* Whether another row has the key when a change comes. One at the change's own position is from an
 * earlier delivery of its transaction. */
static bool is_taken(const state_day *day, const state_key_day *key, size_t index)
{
    const state_change *change = &key->changes.items[index];
    const state_slot *slot =
        state_head_inheritance(day->timeline->roster, &key->head, change->origin);
    if (slot && state_day_compare(day, change->origin, change->stamp, slot->stamp) <= 0) {
        return false;
    }
    const state_change *before = index && change[-1].origin == change->origin ? change - 1 : NULL;
    if (before &&
        (!slot || state_day_compare(day, change->origin, before->stamp, slot->stamp) > 0)) {
        return !(before->flags & STATE_CHANGE_DELETE) &&
               !(is_in_transaction(before, change) && is_same_position(before, change, false)) &&
               !state_day_has_closed(day, change->origin, before->stamp);
    }
    return slot && slot->live && !state_day_has_closed(day, change->origin, slot->stamp);
}

/* A delete that is half of a key change shows a shift. Any other does only where constraints can be
 * deferred, which is not in MySQL, and not while the live row may be a read of the inserted one. */
static bool may_shift(const state_change *insert, const state_change *removal)
{
    return removal->flags & STATE_CHANGE_MOVES ||
           !(insert->flags & STATE_CHANGE_OVERLAPS ||
             state_stamp_delivery(insert->stamp).flags & STATE_STAMP_ROWS_RESTART);
}

/* Also drops the delete's copies, which would take the new row. */
static void move_ahead(state_changes *changes, size_t insert, size_t removal)
{
    state_change *all = changes->items, moved = all[removal];
    memmove(all + insert + 1, all + insert, (removal - insert) * sizeof *all);
    all[insert] = moved;
    BASE_KEEP(change, changes,
              change <= all + removal || !(change->flags & STATE_CHANGE_DELETE) ||
                  !is_in_transaction(change, &moved) || !is_same_position(change, &moved, true));
}

void state_key_day_order(const state_day *day, state_key_day *key)
{
    state_changes *changes = &key->changes;
    state_changes_order(day, changes);
    if (changes->count < 2) {
        return;
    }
    drop_copies(changes);
    for (size_t i = 0; i + 1 < changes->count; i++) {
        size_t removal = is_lone_insert(&changes->items[i]) ? find_delete(changes, i) : 0;
        if (removal && may_shift(&changes->items[i], &changes->items[removal]) &&
            is_taken(day, key, i)) {
            move_ahead(changes, i++, removal);
            changes->items[i].flags |= STATE_CHANGE_SHIFTED;
        }
    }
}
