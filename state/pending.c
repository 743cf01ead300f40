#include "state/pending.h"

#include <string.h>

#include "base/json.h"

void state_pending_remove(state_pending *pending, size_t index)
{
    BASE_ASSERT(index < pending->count);
    state_publication *removed = &pending->items[index];
    memmove(removed, removed + 1, (--pending->count - index) * sizeof *removed);
}

json_t *state_pending_save(const state_pending *pending)
{
    json_t *saved = json_array();
    BASE_EACH (each, pending) {
        json_array_append_new(
            saved, json_pack("{si si sI sI sb sb}", "date", each->date, "revision", each->revision,
                             "closed", (json_int_t)each->closed, "opened", (json_int_t)each->opened,
                             "only_trail", each->only_trail, "in_place", each->in_place));
    }
    return saved;
}

void state_pending_load(const json_t *saved, state_pending *pending)
{
    size_t index;
    const json_t *item;
    json_array_foreach (saved, index, item) {
        BASE_PUSH(pending, {.date = (base_date)base_json_integer(item, "date"),
                            .revision = (uint32_t)base_json_integer(item, "revision"),
                            .closed = base_json_integer(item, "closed"),
                            .opened = base_json_integer(item, "opened"),
                            .only_trail = base_json_flag(item, "only_trail"),
                            .in_place = base_json_flag(item, "in_place")});
    }
}
