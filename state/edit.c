#include "state/edit.h"

base_date state_next_date(const state_ledger *ledger, const state_timeline *timeline)
{
    return ledger->last == BASE_DATE_ALWAYS ? timeline->start : ledger->last + 1;
}

static void start_day(const state_draft *draft, base_date date, state_day *day)
{
    const state_ledger *ledger = draft->ledger;
    state_day_init(day, draft->timeline, &ledger->decisions, ledger->tagged_since, date);
}

static bool has_fresh_runs(const state_draft *draft, base_date date)
{
    BASE_EACH (run, &draft->ledger->journal) {
        if (run->fresh && state_timeline_feeds(draft->timeline, run->date, date)) {
            return true;
        }
    }
    return false;
}

/* Makes the writer's run the carry, and readable. */
static bool end_carry(state_draft *draft, state_run_writer *heads, base_error *err)
{
    draft->carry.bytes = heads->run ? heads->bytes : 0;
    return state_run_end(heads, &draft->carry.run, err) && state_files_ingest(&heads->files, err);
}

/* Runs one pass, and keeps its undo run and its carry unless it stopped early. */
static bool run_pass(state_draft *draft, state_pass *pass, state_date *date, base_error *err)
{
    state_run_writer heads = {.files.db = draft->ledger->db, .for_lookups = true};
    state_run undo = 0;
    pass->carry = draft->carry.run;
    pass->undo = &draft->undo;
    pass->heads = &heads;
    bool ok = state_pass_run(pass, err) && state_run_end(&draft->undo, &undo, err);
    if (ok && pass->whole) {
        date->undo.count = 0;
    }
    /* With no undo entry, no head changed, and the carry and the layers stand. */
    if (ok && undo && (pass->whole || !pass->differs)) {
        BASE_PUSH(&date->undo, 0);
        memmove(date->undo.items + 1, date->undo.items, (date->undo.count - 1) * sizeof undo);
        date->undo.items[0] = undo;
        draft->absorbed = pass->absorbed;
        ok = end_carry(draft, &heads, err);
    }
    state_run_writer_free(&heads);
    return ok;
}

static uint64_t journal_bytes(const state_draft *draft, base_date date)
{
    uint64_t bytes = 0;
    BASE_EACH (run, &draft->ledger->journal) {
        bytes += state_timeline_feeds(draft->timeline, run->date, date) ? run->bytes : 0;
    }
    return bytes;
}

static state_date *draft_date(state_draft *draft, const state_day *day)
{
    const state_date *published = state_ledger_date(draft->ledger, day->date);
    state_date *date = BASE_PUSH(&draft->dates, published ? *published : (state_date){day->date});
    date->shape = day->shape;
    date->undo = (state_runs){0};
    for (size_t i = 0; published && i < published->undo.count; i++) {
        BASE_PUSH(&date->undo, published->undo.items[i]);
    }
    return date;
}

/* Replaces the date's note, since a late change may have ended its doubt. The trail leaves out what
 * the checks go by, so the note of a date that was read back from it stands. The notes may outlast
 * a draft that is not committed, and are true all the same. */
static void note_doubt(state_draft *draft, state_decision doubt, state_day *day, state_date *date)
{
    state_ledger *ledger = draft->ledger;
    bool stands = day->date <= ledger->last_recalled;
    BASE_KEEP(note, &ledger->decisions,
              note->choice || note->date != day->date || (stands && note->until > doubt.until));
    if (doubt.until >= day->date) {
        BASE_PUSH(&ledger->decisions, doubt);
    }
    state_day_update_incomplete(day);
    date->shape = day->shape;
}

static bool run_whole_pass(state_draft *draft, state_pass *pass, state_day *day, state_date *date,
                           base_error *err)
{
    const state_output *output = draft->output;
    bool wanted = true;
    if (!output->begin(output->context, pass->day, pass->catalog, &wanted, err)) {
        return false;
    }
    pass->whole = true;
    pass->output = wanted ? output : NULL;
    if (!run_pass(draft, pass, date, err)) {
        return false;
    }
    note_doubt(draft, pass->doubt, day, date);
    return !wanted || output->end(output->context, pass->unavailable, date, err);
}

static bool fold_date(state_draft *draft, state_day *day, bool whole, base_error *err)
{
    enum {
        UNDO_RUNS_MAX = 32 /* a whole pass makes one of them again */
    };
    state_date *date = draft_date(draft, day);
    state_catalog catalog;
    state_pass pass = {draft->ledger, day, &catalog};
    if (day->date > draft->ledger->last) {
        pass.absorbed = state_ledger_absorbable(draft->ledger, journal_bytes(draft, day->date));
    }
    whole |= date->undo.count >= UNDO_RUNS_MAX;
    draft->date = day->date;
    draft->undo.files.db = draft->ledger->db;
    bool ok =
        state_catalog_init(&catalog, day, err) && (whole || run_pass(draft, &pass, date, err));
    ok = ok && (!(whole || pass.differs) || run_whole_pass(draft, &pass, day, date, err));
    state_catalog_free(&catalog);
    return ok;
}

/* What is still in the carry after the last published date is the next layer of heads. */
static bool absorb_into_carry(state_draft *draft, base_error *err)
{
    const state_ledger *ledger = draft->ledger;
    draft->absorbed = draft->carry.run ? state_ledger_absorbable(ledger, draft->carry.bytes) : 0;
    if (draft->absorbed == 0) {
        return true;
    }
    state_merge merge = {0};
    state_run_writer heads = {.files.db = ledger->db, .for_lookups = true};
    bool ok = state_merge_add_layer(&merge, ledger->db, draft->carry, UINT64_MAX, err) &&
              state_ledger_read_heads(ledger, 0, draft->absorbed, UINT64_MAX, &merge, err);
    for (base_bytes key; ok && (ok = state_merge_next(&merge, &key, err)) && merge.hits.count;) {
        ok = state_run_put(&heads, key, state_merge_first_hit(&merge), err);
    }
    ok = ok && end_carry(draft, &heads, err);
    state_run_writer_free(&heads);
    state_merge_free(&merge);
    return ok;
}

bool state_draft_restate(state_draft *draft, base_error *err)
{
    state_ledger *ledger = draft->ledger;
    if (ledger->dates.count == 0) {
        return true;
    }
    base_date from = state_ledger_reach(ledger);
    if (from == ledger->first) {
        from = BASE_MIN(from, draft->timeline->start);
    }
    bool ok = true;
    for (base_date date = from; ok && date <= ledger->last; date++) {
        const state_date *published = state_ledger_date(ledger, date);
        state_day day;
        start_day(draft, date, &day);
        bool whole = !published || published->shape != day.shape;
        if (whole || draft->carry.run || has_fresh_runs(draft, date)) {
            ledger->has_garbage = true;
            ok = fold_date(draft, &day, whole, err);
        }
        state_day_free(&day);
    }
    return ok && absorb_into_carry(draft, err);
}

bool state_draft_close(state_draft *draft, base_error *err)
{
    state_day day;
    start_day(draft, state_next_date(draft->ledger, draft->timeline), &day);
    bool ok = fold_date(draft, &day, true, err);
    state_day_free(&day);
    return ok;
}

static int compare_dates(const void *left, const void *right)
{
    return BASE_ORDER(((const state_date *)left)->date, ((const state_date *)right)->date);
}

static void adopt_dates(state_draft *draft)
{
    state_ledger *ledger = draft->ledger;
    BASE_EACH (date, &draft->dates) {
        state_date *published = state_ledger_date(ledger, date->date);
        if (published) {
            free(published->undo.items);
            *published = *date;
        } else {
            BASE_PUSH(&ledger->dates, *date);
        }
    }
    BASE_SORT(&ledger->dates, compare_dates);
    BASE_EACH (date, &draft->dates) {
        ledger->first = BASE_MIN(ledger->first, date->date);
        ledger->last = BASE_MAX(ledger->last, date->date);
    }
    draft->dates.count = 0;
}

bool state_draft_commit(state_draft *draft, base_error *err)
{
    state_ledger *ledger = draft->ledger;
    bool any = draft->dates.count > 0;
    BASE_EACH (run, &ledger->journal) {
        run->fresh = false;
    }
    adopt_dates(draft);
    if (draft->carry.run) {
        ledger->heads.count -= draft->absorbed;
        ledger->has_garbage |= draft->absorbed > 0;
        BASE_PUSH(&ledger->heads, draft->carry);
    }
    return !any ||
           (state_files_ingest(&draft->undo.files, err) && state_ledger_commit(ledger, err));
}

void state_draft_free(state_draft *draft)
{
    BASE_EACH (date, &draft->dates) {
        free(date->undo.items);
    }
    free(draft->dates.items);
    state_run_writer_free(&draft->undo);
}
