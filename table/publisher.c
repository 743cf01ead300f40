#include "table/publisher.h"

#include <inttypes.h>

#include "base/log.h"
#include "sink/folder.h"
#include "state/journal.h"
#include "state/late.h"
#include "storage/put.h"
#include "table/checkpoint.h"
#include "table/claim.h"
#include "table/date_writer.h"
#include "table/facts.h"
#include "table/missing.h"
#include "table/settings_guard.h"

enum {
    JOB_MS = 2000,
    SHARED_COMMIT_MS = 250,
};

struct consumer_publisher {
    consumer_publisher_options with;
    state_ledger *ledger;
    consumer_job_result result; /* its outage and its missing dates carry over to the next job */
    bool unchecked;             /* the output may have dates that the ledger lacks */
    bool checkpoint_is_behind;  /* it lacks changes, a hold, or that a publication has finished */

    /* For the job at hand. */
    const consumer_job_request *request;
    const state_timeline *timeline;
    base_date hold_date;
    bool claimed; /* it has made sure of the table's claim */
};

consumer_publisher *consumer_publisher_new(const consumer_publisher_options *options)
{
    consumer_publisher *self = base_alloc(1, sizeof *self);
    *self = (consumer_publisher){*options, options->ledger};
    return self;
}

void consumer_publisher_free(consumer_publisher *self)
{
    free(self);
}

static bool check_output(consumer_publisher *self, base_error *err)
{
    self->unchecked =
        self->unchecked && !consumer_history_check_output(self->ledger, self->with.output, err);
    return !self->unchecked;
}

/* Another writer may have come and gone since the output was last checked. */
static bool claim(consumer_publisher *self, bool writes, base_error *err)
{
    consumer_claim_outcome outcome = CONSUMER_CLAIM_KEPT;
    if (self->with.options && !self->claimed &&
        !consumer_claim_ensure(self->with.options, self->with.output->folder, writes, &outcome,
                               err)) {
        return false;
    }
    self->claimed = outcome != CONSUMER_UNCLAIMED;
    self->unchecked |= outcome == CONSUMER_CLAIM_TAKEN;
    return check_output(self, err);
}

static bool store_checkpoint(consumer_publisher *self, base_error *err)
{
    self->checkpoint_is_behind = false;
    return !self->with.checkpoints ||
           consumer_checkpoint_store(self->with.output->folder, self->ledger, err);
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
static bool place_all(consumer_publisher *self, base_error *err)
{
    state_pending *pending = &self->ledger->pending;
    for (size_t i = 0; i < pending->count;) {
        state_publication *next = &pending->items[i];
        if (!next->in_place && !place(self->with.output, next, err)) {
            return false;
        }
        if (self->with.keeps_pending && !next->only_trail) {
            next->in_place = true;
            i++;
        } else {
            state_pending_remove(pending, i);
            self->checkpoint_is_behind = true;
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
static bool release(consumer_publisher *self, base_error *err)
{
    const char *folder = self->with.output->folder;
    json_t *facts;
    bool ok = consumer_facts_revise(folder, self->ledger, &facts, err) &&
              ((!facts && !has_unplaced(self->ledger)) ||
               (claim(self, true, err) && store_checkpoint(self, err))) &&
              (!facts || sink_write_document(folder, SINK_FACTS_NAME, facts, err)) &&
              place_all(self, err);
    json_decref(facts);
    return ok;
}

/* Without a date to publish, the facts wait until the job has shown that the dates agree. */
static bool release_dates(consumer_publisher *self, base_error *err)
{
    return self->ledger->rehearsing || !has_unplaced(self->ledger) || release(self, err);
}

static bool publish(consumer_publisher *self, bool restating, base_error *err)
{
    state_ledger *ledger = self->ledger;
    consumer_edition edition = {ledger, self->with.output, self->request, self->with.cancelled};
    state_output output = consumer_edition_init(&edition);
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
        ok = state_draft_commit(&draft, err) && release_dates(self, err);
    }
    self->hold_date = draft.date;
    state_draft_free(&draft);
    consumer_edition_free(&edition);
    return ok;
}

bool consumer_publisher_close_date(consumer_publisher *self, const state_timeline *timeline,
                                   base_date only, base_error *err)
{
    BASE_ASSERT(self->ledger->rehearsing);
    consumer_job_request request = {.only = only};
    self->request = &request;
    self->timeline = timeline;
    bool ok = publish(self, false, err);
    self->request = NULL;
    return ok;
}

static bool check_start(const consumer_publisher *self, base_error *err)
{
    base_date start = self->timeline->start;
    return self->ledger->last != BASE_DATE_ALWAYS ||
           start > self->request->until - CONSUMER_BACKFILL_DAYS_MAX ||
           self->with.chain_options->first_date != BASE_DATE_ALWAYS ||
           STATE_HOLD(err, STATE_HOLD_SETTINGS,
                      "its earliest change is dated %s, over 20 years back. Say where the chain "
                      "starts with `first_date = DATE` in [table %s]",
                      base_date_format(start).text, self->with.output->table);
}

static bool is_due(const consumer_publisher *self, int64_t deadline_ms)
{
    return state_next_date(self->ledger, self->timeline) <= self->request->until &&
           base_steady_ms() <= deadline_ms && !atomic_load(self->with.cancelled);
}

/* Small dates cost less than a commit does, so those of a backfill share one. */
static bool close_dates(consumer_publisher *self, base_error *err)
{
    state_ledger *ledger = self->ledger;
    int64_t deadline_ms = base_steady_ms() + SHARED_COMMIT_MS;
    base_error stop;
    bool ok;
    state_ledger_rehearse(ledger);
    while ((ok = publish(self, false, &stop)) && is_due(self, deadline_ms)) {
    }
    if ((ok || stop.kind != BASE_FAILED) &&
        (!state_ledger_perform(ledger, err) || !release_dates(self, err))) {
        return false;
    }
    if (!ok) {
        *err = stop;
    }
    return ok;
}

static bool advance(consumer_publisher *self, base_error *err)
{
    int64_t deadline_ms = base_steady_ms() + JOB_MS;
    self->hold_date = BASE_DATE_ALWAYS;
    if (!check_start(self, err) ||
        (!self->ledger->rehearsing &&
         !state_late_settle(self->ledger, self->with.chain_options, false, err)) ||
        !publish(self, true, err)) {
        return false;
    }
    state_journal_expire(self->ledger, self->timeline);
    bool ok = true;
    for (bool first = true; ok && is_due(self, first ? INT64_MAX : deadline_ms); first = false) {
        ok = self->ledger->rehearsing ? publish(self, false, err) : close_dates(self, err);
    }
    return ok;
}

/* Neither an outage nor a stop before the held date shows that a hold has ended. */
static bool was_cut_short(const consumer_publisher *self, base_date held, const base_error *failure)
{
    return failure ? failure->kind == BASE_UNAVAILABLE || failure->kind == BASE_NOT_YET
                   : atomic_load(self->with.cancelled) && held > self->ledger->last;
}

static void note_hold(consumer_publisher *self, const state_hold *hold)
{
    self->ledger->hold = *hold;
    self->checkpoint_is_behind = true;
}

static bool run_publication(consumer_publisher *self, base_error *err)
{
    state_ledger *ledger = self->ledger;
    state_timeline timeline;
    self->timeline = &timeline;
    state_hold hold = ledger->hold;
    ledger->hold = (state_hold){0};
    state_timeline_init(&timeline, &ledger->roster, self->with.chain_options);
    bool ok = advance(self, err);
    state_timeline_free(&timeline);
    self->timeline = NULL;
    if (hold.code && was_cut_short(self, hold.date, ok ? NULL : err)) {
        note_hold(self, &hold);
    }
    if (ledger->rehearsing) {
        return ok;
    }
    ok = ok && release(self, err);
    if (!ok && err->kind == BASE_HELD) {
        hold = state_hold_of(err, self->hold_date);
        note_hold(self, &hold);
    }
    /* After any other failure a commit may have happened, so what is staged must stay. */
    return (ok || err->kind == BASE_HELD || err->kind == BASE_NOT_YET) &&
           sink_store_tidy(self->with.output->folder, err) && state_ledger_commit(ledger, err);
}

/* The marks that were left must be gone for good before their hidden names are used again. */
static bool recover(consumer_publisher *self, base_error *err)
{
    state_ledger *ledger = self->ledger;
    if (!has_unplaced(ledger)) {
        return place_all(self, err);
    }
    return consumer_missing_drop_unstaged(ledger, self->with.output->folder, err) &&
           (!has_unplaced(ledger) || release(self, err)) && state_ledger_commit(ledger, err);
}

static bool update_output(consumer_publisher *self, base_error *err)
{
    if (self->ledger->rehearsing) {
        return !self->request->publishes || run_publication(self, err);
    }
    if (!self->request->publishes && !has_unplaced(self->ledger)) {
        return recover(self, err);
    }
    self->claimed = false;
    return claim(self, false, err) && recover(self, err) &&
           consumer_missing_find(self->ledger, self->with.output, &self->result.missing, err) &&
           (!self->request->publishes || self->result.missing.code || run_publication(self, err));
}

static void note_outcome(consumer_publisher *self, bool ok)
{
    consumer_job_result *result = &self->result;
    result->store_failed = !ok && self->with.bears_outages && result->err.kind == BASE_UNAVAILABLE;
    result->ok = ok || result->store_failed;
}

consumer_job_result consumer_publisher_check(consumer_publisher *self)
{
    consumer_job_result *result = &self->result;
    const sink_options *output = self->with.output;
    note_outcome(self,
                 consumer_history_check_output(self->ledger, output, &result->err) &&
                     consumer_missing_find(self->ledger, output, &result->missing, &result->err));
    self->unchecked = result->store_failed;
    return *result;
}

consumer_job_result consumer_publisher_run(consumer_publisher *self, consumer_job_request *request)
{
    consumer_job_result *result = &self->result;
    base_error *err = &result->err;
    self->request = request;
    self->checkpoint_is_behind = true;
    result->ok = state_journal_append(self->ledger, &request->batch, err) &&
                 state_ledger_commit(self->ledger, err);
    if (result->ok && (request->publishes || !result->store_failed)) {
        note_outcome(self, check_output(self, err) && update_output(self, err));
    }
    if (result->ok && !result->store_failed && self->checkpoint_is_behind &&
        !self->ledger->rehearsing) {
        note_outcome(self, store_checkpoint(self, err));
    }
    consumer_offsets_free(&request->offsets);
    self->request = NULL;
    return *result;
}
