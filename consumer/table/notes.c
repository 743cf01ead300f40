#include "consumer/table/notes.h"

#include <stdio.h>

#include "base/json.h"

json_t *consumer_pending(const state_ledger *ledger)
{
    if (!json_object_get(ledger->notes, "pending")) {
        json_object_set_new(ledger->notes, "pending", json_array());
    }
    return json_object_get(ledger->notes, "pending");
}

json_t *consumer_pending_mark(const consumer_publication *publication)
{
    return json_pack("{si si sI sI sb sb}", "date", publication->date, "revision",
                     publication->revision, "closed", (json_int_t)publication->closed, "opened",
                     (json_int_t)publication->opened, "only_trail", publication->only_trail,
                     "in_place", publication->in_place);
}

bool consumer_pending_at(const state_ledger *ledger, size_t index, consumer_publication *out)
{
    const json_t *mark = json_array_get(consumer_pending(ledger), index);
    if (mark) {
        *out = (consumer_publication){
            .date = (base_date)base_json_integer(mark, "date"),
            .revision = (uint32_t)base_json_integer(mark, "revision"),
            .closed = base_json_integer(mark, "closed"),
            .opened = base_json_integer(mark, "opened"),
            .only_trail = base_json_flag(mark, "only_trail"),
            .in_place = base_json_flag(mark, "in_place"),
        };
    }
    return mark != NULL;
}

consumer_hold consumer_hold_of(const base_error *err, base_date date)
{
    consumer_hold hold = {(state_hold_code)err->code, date};
    snprintf(hold.message, sizeof hold.message, "%s", err->message);
    return hold;
}

void consumer_hold_load(const state_ledger *ledger, consumer_hold *hold)
{
    const json_t *saved = json_object_get(ledger->notes, "hold");
    const char *message = base_json_text(saved, "message");
    hold->code = (state_hold_code)base_json_integer(saved, "code");
    hold->date = (base_date)base_json_integer(saved, "date");
    snprintf(hold->message, sizeof hold->message, "%s", message ? message : "");
}

void consumer_hold_store(state_ledger *ledger, const consumer_hold *hold)
{
    json_object_set_new(ledger->notes, "hold",
                        json_pack("{si si so}", "code", hold->code, "date", hold->date, "message",
                                  base_json_of_text(hold->message)));
}

void consumer_hold_clear(state_ledger *ledger)
{
    json_object_del(ledger->notes, "hold");
}
