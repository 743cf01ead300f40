#include "consumer/table/publisher.h"

#include <inttypes.h>

#include "base/log.h"
#include "consumer/claim.h"
#include "consumer/table/edition.h"
#include "consumer/table/facts.h"
#include "consumer/table/history.h"
#include "consumer/table/missing.h"
#include "sink/folder.h"
#include "state/journal.h"
#include "state/late.h"

enum {
    JOB_MS = 2000,
    SHARED_COMMIT_MS = 250,
};

typedef struct {
    consumer_job *job;
    const state_timeline *timeline;
    base_date hold_date;
} publisher;

static bool check_output(consumer_job *job, base_error *err)
{
    job->unchecked =
        job->unchecked && !consumer_history_check_output(job->ledger, job->output, err);
    return !job->unchecked;
}

/* Another writer may have come and gone since the output was last checked. */
static bool claim(consumer_job *job, bool writes, base_error *err)
{
    consumer_claim_outcome outcome = CONSUMER_CLAIM_KEPT;
    if (job->options && !job->claimed &&
        !consumer_claim_ensure(job->options, job->output->folder, writes, &outcome, err)) {
        return false;
    }
    job->claimed = outcome != CONSUMER_UNCLAIMED;
    job->unchecked |= outcome == CONSUMER_CLAIM_TAKEN;
    return check_output(job, err);
}

static bool store_checkpoint(consumer_job *job, base_error *err)
{
    job->checkpoint_is_behind = false;
    return !job->checkpoints || consumer_checkpoint_store(job->output->folder, job->ledger, err);
}

static bool place(const sink_options *output, const state_publication *next, base_error *err)
{
    if (next->only_trail) {
        return sink_publish_trail(output->folder, next->date, next->revision, err);
    }
    if (!sink_publish(output->folder, next->date, next->revision, err)) {
        return false;
    }
    base_log(BASE_LOG_INFO, "%s: published %s, revision %u: %" PRId64 " closed, %" PRId64 " opened",
             output->table, base_date_format(next->date).text, next->revision, next->closed,
             next->opened);
    return true;
}

/* Step 3, and step 5 where no hook is to run. A mark that is cleared goes with the next commit. */
static bool place_all(consumer_job *job, base_error *err)
{
    state_pending *pending = &job->ledger->pending;
    for (size_t i = 0; i < pending->count;) {
        state_publication *next = &pending->items[i];
        if (!next->in_place && !place(job->output, next, err)) {
            return false;
        }
        if (job->keeps_pending && !next->only_trail) {
            next->in_place = true;
            i++;
        } else {
            state_pending_remove(pending, i);
            job->checkpoint_is_behind = true;
        }
    }
    return true;
}

static bool has_unplaced(const state_ledger *ledger)
{
    BASE_EACH (next, &ledger->pending) {
        if (!next->in_place) {
            return true;
        }
    }
    return false;
}

/* Brings the output up to the last commit. Nothing else changes what is published, and the
 * checkpoint comes first, so the output never has what the next owner does not know. */
static bool release(consumer_job *job, base_error *err)
{
    const char *folder = job->output->folder;
    json_t *facts;
    bool ok = consumer_facts_revise(folder, job->ledger, &facts, err) &&
              ((!facts && !has_unplaced(job->ledger)) ||
               (claim(job, true, err) && store_checkpoint(job, err))) &&
              (!facts || sink_write_document(folder, SINK_FACTS_NAME, facts, err)) &&
              place_all(job, err);
    json_decref(facts);
    return ok;
}

/* Without a date to publish, the facts wait until the job has shown that the dates agree. */
static bool release_dates(consumer_job *job, base_error *err)
{
    return job->ledger->rehearsing || !has_unplaced(job->ledger) || release(job, err);
}

static bool publish(publisher *self, bool restating, base_error *err)
{
    state_ledger *ledger = self->job->ledger;
    consumer_edition edition;
    state_output output = consumer_edition_init(&edition, self->job);
    state_draft draft = {ledger, self->timeline, &output};
    bool ok = restating ? state_draft_restate(&draft, err) : state_draft_close(&draft, err);
    if (ok) {
        json_object_update_missing(edition.columns, json_object_get(ledger->notes, "columns"));
        json_object_set(ledger->notes, "columns", edition.columns);
        BASE_EACH (staged, &edition.staged) {
            BASE_PUSH(&ledger->pending, *staged);
        }
        consumer_missing_note_staged(ledger, &edition.staged);
        ledger->restatements += restating ? edition.revised : 0;
        ok = state_draft_commit(&draft, err) && release_dates(self->job, err);
    }
    self->hold_date = draft.date;
    state_draft_free(&draft);
    consumer_edition_free(&edition);
    return ok;
}

bool consumer_job_close(consumer_job *job, const state_timeline *timeline, base_error *err)
{
    return publish(&(publisher){job, timeline}, false, err);
}

static bool check_start(const publisher *self, base_error *err)
{
    const consumer_job *job = self->job;
    base_date start = self->timeline->start;
    return job->ledger->last != BASE_DATE_ALWAYS ||
           start > job->until - CONSUMER_BACKFILL_DAYS_MAX ||
           job->chain_options->first_date != BASE_DATE_ALWAYS ||
           STATE_HOLD(err, STATE_HOLD_SETTINGS,
                      "its earliest change is dated %s, over 20 years back. Say where the chain "
                      "starts with `first_date = DATE` in [table %s]",
                      base_date_format(start).text, job->output->table);
}

static bool is_due(const publisher *self, int64_t deadline_ms)
{
    const consumer_job *job = self->job;
    return state_next_date(job->ledger, self->timeline) <= job->until &&
           base_steady_ms() <= deadline_ms && !atomic_load(job->cancelled);
}

/* Small dates cost less than a commit does, so those of a backfill share one. */
static bool close_dates(publisher *self, base_error *err)
{
    state_ledger *ledger = self->job->ledger;
    int64_t deadline_ms = base_steady_ms() + SHARED_COMMIT_MS;
    base_error stop;
    bool ok;
    state_ledger_rehearse(ledger);
    while ((ok = publish(self, false, &stop)) && is_due(self, deadline_ms)) {
    }
    if ((ok || stop.kind != BASE_FAILED) &&
        (!state_ledger_perform(ledger, err) || !release_dates(self->job, err))) {
        return false;
    }
    if (!ok) {
        *err = stop;
    }
    return ok;
}

static bool advance(publisher *self, base_error *err)
{
    consumer_job *job = self->job;
    int64_t deadline_ms = base_steady_ms() + JOB_MS;
    self->hold_date = BASE_DATE_ALWAYS;
    if (!check_start(self, err) ||
        (!job->ledger->rehearsing &&
         !state_late_settle(job->ledger, job->chain_options, false, err)) ||
        !publish(self, true, err)) {
        return false;
    }
    state_journal_expire(job->ledger, self->timeline);
    bool ok = true;
    for (bool first = true; ok && is_due(self, first ? INT64_MAX : deadline_ms); first = false) {
        ok = job->ledger->rehearsing ? publish(self, false, err) : close_dates(self, err);
    }
    return ok;
}

/* Neither an outage nor a stop before the held date shows that a hold has ended. */
static bool was_cut_short(const consumer_job *job, base_date held, const base_error *failure)
{
    return failure ? failure->kind == BASE_UNAVAILABLE || failure->kind == BASE_NOT_YET
                   : atomic_load(job->cancelled) && held > job->ledger->last;
}

static void note_hold(consumer_job *job, const state_hold *hold)
{
    job->ledger->hold = *hold;
    job->checkpoint_is_behind = true;
}

static bool run_publication(consumer_job *job, base_error *err)
{
    state_ledger *ledger = job->ledger;
    state_timeline timeline;
    publisher self = {job, &timeline};
    state_hold hold = ledger->hold;
    ledger->hold = (state_hold){0};
    state_timeline_init(&timeline, &ledger->roster, job->chain_options);
    bool ok = advance(&self, err);
    state_timeline_free(&timeline);
    if (hold.code && was_cut_short(job, hold.date, ok ? NULL : err)) {
        note_hold(job, &hold);
    }
    if (ledger->rehearsing) {
        return ok;
    }
    ok = ok && release(job, err);
    if (!ok && err->kind == BASE_HELD) {
        hold = state_hold_of(err, self.hold_date);
        note_hold(job, &hold);
    }
    /* After any other failure a commit may have happened, so what is staged must stay. */
    return (ok || err->kind == BASE_HELD || err->kind == BASE_NOT_YET) &&
           sink_store_tidy(job->output->folder, err) && state_ledger_commit(ledger, err);
}

/* The marks that were left must be gone for good before their hidden names are used again. */
static bool recover(consumer_job *job, base_error *err)
{
    state_ledger *ledger = job->ledger;
    if (!has_unplaced(ledger)) {
        return place_all(job, err);
    }
    return consumer_missing_drop_unstaged(ledger, job->output->folder, err) &&
           (!has_unplaced(ledger) || release(job, err)) && state_ledger_commit(ledger, err);
}

static bool update_output(consumer_job *job, base_error *err)
{
    if (job->ledger->rehearsing) {
        return !job->publishes || run_publication(job, err);
    }
    if (!job->publishes && !has_unplaced(job->ledger)) {
        return recover(job, err);
    }
    job->claimed = false;
    return claim(job, false, err) && recover(job, err) &&
           consumer_missing_find(job->ledger, job->output, &job->missing, err) &&
           (!job->publishes || job->missing.code || run_publication(job, err));
}

static void note_outcome(consumer_job *job, bool ok)
{
    job->put_off = !ok && job->bears_outages && job->err.kind == BASE_UNAVAILABLE;
    job->ok = ok || job->put_off;
}

void consumer_job_run(void *context)
{
    consumer_job *job = context;
    base_error *err = &job->err;
    bool saved = state_journal_append(job->ledger, &job->batch, err) &&
                 state_ledger_commit(job->ledger, err);
    job->checkpoint_is_behind = true;
    if (!saved || (job->put_off && !job->publishes)) {
        job->ok = saved;
        return;
    }
    note_outcome(job, check_output(job, err) && update_output(job, err));
}

void consumer_job_leave_checkpoint(consumer_job *job)
{
    if (job->ok && !job->put_off && job->checkpoint_is_behind && !job->ledger->rehearsing) {
        note_outcome(job, store_checkpoint(job, &job->err));
    }
}
