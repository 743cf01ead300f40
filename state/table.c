#include "state/table.h"

#include <stdio.h>

#include "base/json.h"
#include "state/chain/catalog_json.h"

static json_t *save_date(const state_date *date)
{
    json_t *saved = json_pack("{si sI si}", "date", date->date, "shape", (json_int_t)date->shape,
                              "revision", date->revision);
    BASE_EACH (run, &date->undo) {
        base_json_append(saved, "undo", json_integer((json_int_t)*run));
    }
    return saved;
}

static void load_date(const json_t *saved, state_ledger *ledger)
{
    state_date *date =
        BASE_PUSH(&ledger->dates, {.date = (base_date)base_json_integer(saved, "date"),
                                   .shape = (uint64_t)base_json_integer(saved, "shape"),
                                   .revision = (uint32_t)base_json_integer(saved, "revision")});
    size_t index;
    const json_t *run;
    json_array_foreach (json_object_get(saved, "undo"), index, run) {
        BASE_PUSH(&date->undo, (state_run)json_integer_value(run));
    }
}

json_t *state_ledger_save_facts(const state_ledger *ledger)
{
    json_t *saved = json_pack(
        "{so so si sI sI}", "roster", state_roster_save(&ledger->roster), "erased",
        state_erased_save(&ledger->erased), "tagged_since", ledger->tagged_since, "skipped_late",
        (json_int_t)ledger->skipped_late, "restatements", (json_int_t)ledger->restatements);
    BASE_EACH (decision, &ledger->decisions) {
        base_json_append(saved, "decisions",
                         json_pack("{si si si si}", "hold", decision->code, "date", decision->date,
                                   "until", decision->until, "choice", decision->choice));
    }
    return saved;
}

bool state_ledger_load_facts(const json_t *saved, state_ledger *ledger)
{
    size_t index;
    const json_t *item;
    ledger->tagged_since = (base_date)base_json_integer(saved, "tagged_since");
    ledger->skipped_late = (uint64_t)base_json_integer(saved, "skipped_late");
    ledger->restatements = (uint64_t)base_json_integer(saved, "restatements");
    json_array_foreach (json_object_get(saved, "decisions"), index, item) {
        base_date date = (base_date)base_json_integer(item, "date");
        BASE_PUSH(
            &ledger->decisions,
            {(state_hold_code)base_json_integer(item, "hold"), date,
             json_object_get(item, "until") ? (base_date)base_json_integer(item, "until") : date,
             (state_choice)base_json_integer(item, "choice")});
    }
    return state_erased_load(json_object_get(saved, "erased"), &ledger->erased) &&
           state_roster_load(json_object_get(saved, "roster"), &ledger->roster);
}

/* On disk, the pending publications and the hold are among the notes. */
static json_t *save_notes(const state_ledger *ledger)
{
    const state_hold *hold = &ledger->hold;
    json_t *notes = json_copy(ledger->notes);
    json_object_set_new(notes, "pending", state_pending_save(&ledger->pending));
    if (hold->code) {
        json_object_set_new(notes, "hold",
                            json_pack("{si si so}", "code", hold->code, "date", hold->date,
                                      "message", base_json_of_text(hold->message)));
    }
    return notes;
}

static bool load_notes(json_t *notes, state_ledger *ledger)
{
    const json_t *hold = json_object_get(notes, "hold");
    const char *message = base_json_text(hold, "message");
    ledger->hold.code = (state_hold_code)base_json_integer(hold, "code");
    ledger->hold.date = (base_date)base_json_integer(hold, "date");
    snprintf(ledger->hold.message, sizeof ledger->hold.message, "%s", message ? message : "");
    state_pending_load(json_object_get(notes, "pending"), &ledger->pending);
    bool ok = json_object_update(ledger->notes, notes) == 0;
    json_object_del(ledger->notes, "hold");
    json_object_del(ledger->notes, "pending");
    return ok;
}

static json_t *save(const state_ledger *ledger)
{
    json_t *saved = state_ledger_save_facts(ledger);
    json_object_update_new(saved, json_pack("{so si si si}", "notes", save_notes(ledger), "first",
                                            ledger->first, "last", ledger->last, "last_recalled",
                                            ledger->last_recalled));
    BASE_EACH (layer, &ledger->heads) {
        base_json_append(
            saved, "heads",
            json_pack("{sI sI}", "run", (json_int_t)layer->run, "bytes", (json_int_t)layer->bytes));
    }
    BASE_EACH (run, &ledger->journal) {
        base_json_append(saved, "journal",
                         json_pack("{sI si sI sI sb}", "run", (json_int_t)run->run, "date",
                                   run->date, "bytes", (json_int_t)run->bytes, "keys",
                                   (json_int_t)run->keys, "fresh", run->fresh));
    }
    BASE_EACH (date, &ledger->dates) {
        base_json_append(saved, "dates", save_date(date));
    }
    return saved;
}

static bool load(const json_t *saved, state_ledger *ledger)
{
    size_t index;
    const json_t *item;
    ledger->first = (base_date)base_json_integer(saved, "first");
    ledger->last = (base_date)base_json_integer(saved, "last");
    if (json_object_get(saved, "last_recalled")) {
        ledger->last_recalled = (base_date)base_json_integer(saved, "last_recalled");
    }
    json_array_foreach (json_object_get(saved, "heads"), index, item) {
        BASE_PUSH(&ledger->heads, {(state_run)base_json_integer(item, "run"),
                                   (uint64_t)base_json_integer(item, "bytes")});
    }
    json_array_foreach (json_object_get(saved, "journal"), index, item) {
        BASE_PUSH(&ledger->journal,
                  {(state_run)base_json_integer(item, "run"),
                   (base_date)base_json_integer(item, "date"),
                   (uint64_t)base_json_integer(item, "bytes"),
                   (uint64_t)base_json_integer(item, "keys"), base_json_flag(item, "fresh")});
    }
    json_array_foreach (json_object_get(saved, "dates"), index, item) {
        load_date(item, ledger);
    }
    return load_notes(json_object_get(saved, "notes"), ledger) &&
           state_ledger_load_facts(saved, ledger);
}

void state_ledger_init(state_ledger *ledger)
{
    *ledger = (state_ledger){.first = BASE_DATE_NEVER,
                             .last = BASE_DATE_ALWAYS,
                             .tagged_since = BASE_DATE_NEVER,
                             .last_recalled = BASE_DATE_ALWAYS,
                             .notes = json_object(),
                             .has_garbage = true};
    state_roster_init(&ledger->roster);
}

bool state_ledger_open(state_ledger *ledger, state_engine *engine, const char *folder,
                       base_error *err)
{
    state_ledger_init(ledger);
    json_t *saved = NULL;
    bool ok = state_db_open(engine, folder, &ledger->db, &saved, err) &&
              (!saved || load(saved, ledger) ||
               state_db_damaged(ledger->db, "its document is malformed", err));
    json_decref(saved);
    return ok;
}

void state_ledger_rewind(state_ledger *ledger)
{
    BASE_EACH (date, &ledger->dates) {
        free(date->undo.items);
    }
    ledger->dates.count = ledger->heads.count = 0;
    ledger->first = BASE_DATE_NEVER;
    ledger->last = BASE_DATE_ALWAYS;
    ledger->has_garbage = true;
}

void state_ledger_close(state_ledger *ledger)
{
    state_db_close(ledger->db);
    state_roster_free(&ledger->roster);
    state_ledger_rewind(ledger);
    free(ledger->dates.items);
    free(ledger->heads.items);
    free(ledger->journal.items);
    free(ledger->decisions.items);
    free(ledger->erased.hashes.items);
    free(ledger->pinned.items);
    free(ledger->pending.items);
    json_decref(ledger->notes);
    *ledger = (state_ledger){0};
}

static void list_runs(const state_ledger *ledger, state_runs *runs)
{
    BASE_EACH (layer, &ledger->heads) {
        BASE_PUSH(runs, layer->run);
    }
    BASE_EACH (run, &ledger->journal) {
        BASE_PUSH(runs, run->run);
    }
    BASE_EACH (date, &ledger->dates) {
        BASE_EACH (run, &date->undo) {
            BASE_PUSH(runs, *run);
        }
    }
}

bool state_ledger_sweep(state_ledger *ledger, const state_runs *spared, base_error *err)
{
    state_runs live = {0};
    list_runs(ledger, &live);
    BASE_EACH (run, &ledger->pinned) {
        BASE_PUSH(&live, *run);
    }
    BASE_EACH (run, spared) {
        BASE_PUSH(&live, *run);
    }
    ledger->has_garbage = false;
    bool ok = state_run_keep_only(ledger->db, &live, err);
    free(live.items);
    return ok;
}

bool state_ledger_commit(state_ledger *ledger, base_error *err)
{
    json_t *saved = ledger->rehearsing ? NULL : save(ledger);
    bool ok = !saved || state_db_commit(ledger->db, saved, err);
    json_decref(saved);
    return ok && (!ledger->has_garbage || state_ledger_sweep(ledger, &(state_runs){0}, err));
}

void state_ledger_rehearse(state_ledger *ledger)
{
    ledger->rehearsing = true;
    list_runs(ledger, &ledger->pinned);
}

bool state_ledger_perform(state_ledger *ledger, base_error *err)
{
    ledger->rehearsing = false;
    ledger->pinned.count = 0;
    ledger->has_garbage = true;
    return state_ledger_commit(ledger, err);
}

bool state_ledger_check(const state_ledger *ledger, base_error *err)
{
    state_runs runs = {0};
    bool ok = true;
    list_runs(ledger, &runs);
    for (size_t i = 0; ok && i < runs.count; i++) {
        state_cursor cursor;
        ok = state_cursor_open(&cursor, ledger->db, runs.items[i], false, err);
        while (ok && cursor.valid) {
            ok = state_cursor_next(&cursor, err);
        }
        state_cursor_free(&cursor);
    }
    free(runs.items);
    return ok;
}

size_t state_ledger_absorbable(const state_ledger *ledger, uint64_t bytes)
{
    size_t kept = ledger->heads.count;
    for (; kept && ledger->heads.items[kept - 1].bytes <= 2 * bytes; kept--) {
        bytes += ledger->heads.items[kept - 1].bytes;
    }
    return ledger->heads.count - kept;
}

bool state_ledger_read_heads(const state_ledger *ledger, size_t skipped, size_t count,
                             uint64_t lookups, state_merge *merge, base_error *err)
{
    for (size_t i = skipped; i < skipped + count; i++) {
        if (!state_merge_add_layer(merge, ledger->db,
                                   ledger->heads.items[ledger->heads.count - 1 - i], lookups,
                                   err)) {
            return false;
        }
    }
    return true;
}

state_date *state_ledger_date(const state_ledger *ledger, base_date date)
{
    base_date reach = state_ledger_reach(ledger);
    return date >= reach && date <= ledger->last ? &ledger->dates.items[date - reach] : NULL;
}

void state_ledger_drop(state_ledger *ledger, base_date date)
{
    size_t before = ledger->journal.count;
    BASE_KEEP(run, &ledger->journal, run->date != date);
    ledger->has_garbage |= ledger->journal.count != before;
}
