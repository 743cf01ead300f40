#include "state/key_iterator.h"

static bool sweeps(const state_view *view)
{
    return view->whole && view->rules->sweeps;
}

static bool add_undo_runs(const state_view *view, base_date from, base_date through,
                          state_merge *merge, base_error *err)
{
    bool ok = true;
    BASE_EACH (date, &view->ledger->dates) {
        for (size_t i = 0; date->date >= from && date->date <= through && i < date->undo.count;
             i++) {
            ok = ok && state_merge_add(merge, view->db, date->undo.items[i], err);
        }
    }
    return ok;
}

/* Few passes need them, and a repair may have years of dates ahead of it. */
static bool open_later(state_view *view, base_error *err)
{
    bool opened = view->has_later;
    view->has_later = true;
    return opened || add_undo_runs(view, view->rules->date + 1, BASE_DATE_NEVER, &view->later, err);
}

/* A new date needs the head of each of its keys, and of no other unless it sweeps. */
static bool open_heads(state_view *view, size_t absorbed, uint64_t lookups, base_error *err)
{
    enum {
        LOOKAHEAD_KEYS_MIN = 2048
    };
    const state_ledger *ledger = view->ledger;
    size_t count = ledger->heads.count - absorbed;
    view->looks_ahead =
        count && view->rules->date > ledger->last && !sweeps(view) && lookups >= LOOKAHEAD_KEYS_MIN;
    if (!view->looks_ahead) {
        return state_ledger_read_heads(ledger, absorbed, count, lookups, &view->heads, err);
    }
    state_lookahead *ahead = &view->ahead;
    bool ok = true;
    BASE_EACH (cursor, &view->leading.merge.cursors) {
        ok = ok && state_merge_add(&ahead->keys, view->db, cursor->run, err);
    }
    for (size_t i = 0; i < BASE_COUNT(ahead->errands); i++) {
        ok = ok && state_ledger_read_heads(ledger, absorbed, count, lookups,
                                           &ahead->errands[i].heads, err);
    }
    return ok && state_lookahead_start(ahead, err);
}

bool state_view_open(state_view *view, const state_ledger *ledger, const state_day *rules,
                     state_run carry, bool whole, size_t absorbed, base_error *err)
{
    state_db *db = ledger->db;
    *view = (state_view){.rules = rules, .ledger = ledger, .db = db, .whole = whole};
    uint64_t keys = 0;
    bool ok = state_merge_add(&view->carry, db, carry, err);
    BASE_EACH (run, &ledger->journal) {
        if (ok && state_timeline_feeds(rules->timeline, run->date, rules->date)) {
            state_view_runs *runs = whole || run->fresh ? &view->leading : &view->following;
            keys += whole ? run->keys : 0;
            BASE_PUSH(&runs->filed, run->date);
            ok = state_merge_add(&runs->merge, db, run->run, err);
        }
    }
    ok = ok && add_undo_runs(view, rules->date, rules->date, &view->undo, err) &&
         (!sweeps(view) || open_later(view, err));
    return ok && state_ledger_read_heads(ledger, 0, absorbed, UINT64_MAX, &view->absorbed, err) &&
           open_heads(view, absorbed, sweeps(view) ? UINT64_MAX : keys, err);
}

static inline bool find(state_view *view, state_merge *merge, bool rising, base_error *err)
{
    base_bytes key = base_buffer_bytes(&view->key);
    merge->hits.count = 0;
    return rising ? merge->heap.count == 0 || state_merge_find(merge, key, err)
                  : state_merge_jump(merge, key, err);
}

static bool gather_changes(state_view *view, state_view_runs *runs, bool rising, base_error *err)
{
    if (!find(view, &runs->merge, rising, err)) {
        return false;
    }
    state_changes *changes = &view->day.changes;
    BASE_EACH (hit, &runs->merge.hits) {
        size_t kept = changes->count;
        state_changes_read(hit->value, changes);
        for (size_t i = kept; i < changes->count; i++) {
            if (state_day_takes(view->rules, changes->items[i].lane,
                                runs->filed.items[hit->source])) {
                changes->items[kept++] = changes->items[i];
            }
        }
        changes->count = kept;
    }
    return true;
}

static base_bytes read_undo(const state_merge *merge, state_outcome *outcome)
{
    base_reader entry = base_reader_of(state_merge_first_hit(merge));
    base_read_into(&entry, outcome, sizeof *outcome);
    return base_read_bytes(&entry, base_reader_left(&entry));
}

static bool find_head(state_view *view, bool rising, base_error *err)
{
    if (!find(view, &view->carry, rising, err) || !find(view, &view->undo, rising, err)) {
        return false;
    }
    view->carried = view->carry.hits.count > 0;
    view->recorded = view->undo.hits.count > 0;
    if (view->recorded) {
        view->before = read_undo(&view->undo, &view->outcome);
    }
    if (view->carried) {
        view->before = state_merge_first_hit(&view->carry);
    }
    if (view->carried || view->recorded) {
        return true;
    }
    if (!open_later(view, err) || !find(view, &view->later, rising, err) ||
        !find(view, &view->absorbed, rising, err)) {
        return false;
    }
    view->absorbing = view->absorbed.hits.count > 0;
    if (view->later.hits.count || view->absorbing) {
        view->before = view->absorbing ? state_merge_first_hit(&view->absorbed)
                                       : read_undo(&view->later, &(state_outcome){0});
        return true;
    }
    if (view->looks_ahead) {
        return state_lookahead_find(&view->ahead, base_buffer_bytes(&view->key), &view->before,
                                    err);
    }
    bool ok = find(view, &view->heads, rising, err);
    view->before = state_merge_first_hit(&view->heads);
    return ok;
}

static bool load(state_view *view, base_bytes key, bool rising, base_error *err)
{
    base_buffer_set(&view->key, key);
    view->day.changes.count = 0;
    if (!gather_changes(view, &view->leading, rising, err) ||
        !gather_changes(view, &view->following, rising, err) || !find_head(view, rising, err)) {
        return false;
    }
    if (!state_head_decode(view->before, &view->day.head)) {
        return state_db_damaged(view->db, "a head is malformed", err);
    }
    state_key_day_order(view->rules, &view->day);
    return true;
}

static inline bool pass(state_merge *merge, base_error *err)
{
    return merge->hits.count == 0 || state_merge_pass(merge, err);
}

/* Moves whatever leads past the current key. */
static bool leave_key(state_view *view, base_error *err)
{
    if (!pass(&view->leading.merge, err) || !pass(&view->carry, err) || !pass(&view->undo, err) ||
        !pass(&view->absorbed, err)) {
        return false;
    }
    return !sweeps(view) || view->key.size == 0 ||
           (find(view, &view->later, true, err) && pass(&view->later, err) &&
            find(view, &view->heads, true, err) && pass(&view->heads, err));
}

static inline const base_bytes *least(const base_bytes *a, const base_bytes *b)
{
    return !b || (a && base_bytes_compare(*a, *b) <= 0) ? a : b;
}

bool state_view_next(state_view *view, bool *found, base_error *err)
{
    if (!leave_key(view, err)) {
        return false;
    }
    const base_bytes *next =
        least(state_merge_peek(&view->leading.merge), state_merge_peek(&view->carry));
    if (view->whole) {
        next = least(least(next, state_merge_peek(&view->undo)), state_merge_peek(&view->absorbed));
    }
    if (sweeps(view)) {
        next = least(least(next, state_merge_peek(&view->later)), state_merge_peek(&view->heads));
    }
    *found = next != NULL;
    return !next || load(view, *next, true, err);
}

bool state_view_jump(state_view *view, base_bytes key, base_error *err)
{
    return load(view, key, false, err);
}

static bool open_later_dates(state_view *view, base_error *err)
{
    state_view_runs *runs = &view->later_dates;
    bool ok = true;
    BASE_EACH (run, &view->ledger->journal) {
        if (ok && run->date >= BASE_DATE_ALWAYS &&
            state_timeline_last_fed(view->rules->timeline, run->date) > view->rules->date) {
            BASE_PUSH(&runs->filed, run->date);
            ok = state_merge_add(&runs->merge, view->db, run->run, err);
        }
    }
    return ok;
}

bool state_view_look_ahead(state_view *view, state_changes **found, base_error *err)
{
    state_view_runs *runs = &view->later_dates;
    state_changes *changes = *found = &view->later_changes;
    changes->count = 0;
    if ((runs->filed.count == 0 && !open_later_dates(view, err)) ||
        !find(view, &runs->merge, true, err)) {
        return false;
    }
    BASE_EACH (hit, &runs->merge.hits) {
        size_t known = changes->count;
        state_changes_read(hit->value, changes);
        BASE_KEEP(
            change, changes,
            change < changes->items + known ||
                state_day_precedes(view->rules, change->lane, runs->filed.items[hit->source]));
    }
    state_changes_order(view->rules, changes);
    return true;
}

void state_view_free(state_view *view)
{
    base_buffer_free(&view->key);
    free(view->day.head.items);
    free(view->day.changes.items);
    state_merge_free(&view->leading.merge);
    state_merge_free(&view->following.merge);
    state_merge_free(&view->later_dates.merge);
    free(view->later_dates.filed.items);
    free(view->later_changes.items);
    free(view->leading.filed.items);
    free(view->following.filed.items);
    state_merge_free(&view->carry);
    state_merge_free(&view->undo);
    state_merge_free(&view->later);
    state_merge_free(&view->absorbed);
    state_merge_free(&view->heads);
    state_lookahead_free(&view->ahead);
}
