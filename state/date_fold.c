#include "state/date_fold.h"

#include "base/map.h"
#include "state/chain/check.h"
#include "state/chain/trail.h"
#include "state/key_iterator.h"

typedef struct {
    state_pass *pass;
    state_fold fold;
    state_view view;
    state_view aside; /* for the keys that rows moved from; opened when first needed */
    base_buffer after, entry;
    state_changes trail;
} runner;

static bool look_up(void *context, base_bytes key, const state_key_day **found, base_error *err)
{
    runner *self = context;
    const state_pass *pass = self->pass;
    *found = &self->aside.day;
    return (self->aside.db ||
            state_view_open(&self->aside, pass->ledger, pass->day, pass->carry, false, 0, err)) &&
           state_view_jump(&self->aside, key, err);
}

static bool look_ahead(void *context, state_changes **found, base_error *err)
{
    return state_view_look_ahead(&((runner *)context)->view, found, err);
}

static bool record(runner *self, base_error *err)
{
    state_pass *pass = self->pass;
    const state_view *view = &self->view;
    base_bytes key = base_buffer_bytes(&view->key), after = base_buffer_bytes(&self->after);
    bool changed = !base_bytes_equal(view->before, after);
    state_outcome outcome = {base_hash(after, 0), self->fold.digest};
    /* The trail of a key with changes may refer to the head before them. */
    pass->differs |=
        outcome.rows != (view->recorded ? view->outcome.rows : 0) || view->day.changes.count;
    if (changed || view->recorded) {
        base_buffer_set(&self->entry, (base_bytes){(const uint8_t *)&outcome, sizeof outcome});
        base_buffer_append(&self->entry, view->before.data, view->before.size);
        if (!state_run_put(pass->undo, key, base_buffer_bytes(&self->entry), err)) {
            return false;
        }
    }
    /* A key leaves the carry when its history has rejoined the published one. */
    bool kept = view->recorded ? outcome.after != view->outcome.after
                               : changed || view->carried || view->absorbing;
    return !kept || state_run_put(pass->heads, key, after, err);
}

static bool leave_trail(runner *self, base_error *err)
{
    const state_output *output = self->pass->output;
    state_trail_encode(&self->fold, &self->view.day, &self->trail, &self->entry);
    return self->entry.size == 0 ||
           output->trail(output->context, base_buffer_bytes(&self->view.key),
                         base_buffer_bytes(&self->entry), err);
}

static bool fold_key(runner *self, base_error *err)
{
    const state_view *view = &self->view;
    if (view->absorbing && view->day.changes.count == 0 && !self->pass->day->sweeps) {
        return state_run_put(self->pass->heads, base_buffer_bytes(&view->key), view->before, err);
    }
    if (!state_fold_key(&self->fold, &view->day, err)) {
        return false;
    }
    state_head_encode(&self->fold.after, &self->after);
    return record(self, err) && (!self->pass->output || leave_trail(self, err));
}

static bool fold_keys(runner *self, base_error *err)
{
    for (bool found; self->pass->whole || !self->pass->differs;) {
        if (!state_view_next(&self->view, &found, err)) {
            return false;
        }
        if (!found) {
            break;
        }
        if (!fold_key(self, err)) {
            return false;
        }
    }
    return true;
}

bool state_pass_run(state_pass *pass, base_error *err)
{
    runner self = {pass};
    const state_output *output = pass->output ? pass->output : &(state_output){0};
    state_fold_init(&self.fold, pass->day, pass->catalog,
                    (state_fold_calls){output->row, output->context, look_up, look_ahead, &self});
    bool ok = state_check_statements(&self.fold, err) &&
              state_view_open(&self.view, pass->ledger, pass->day, pass->carry, pass->whole,
                              pass->absorbed, err) &&
              fold_keys(&self, err) && (!output->hurry || output->hurry(output->context, err));
    pass->unavailable = self.fold.unavailable;
    pass->doubt = self.fold.doubt;
    state_view_free(&self.view);
    free(self.trail.items);
    state_view_free(&self.aside);
    state_fold_free(&self.fold);
    base_buffer_free(&self.after);
    base_buffer_free(&self.entry);
    return ok;
}
