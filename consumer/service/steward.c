#include "consumer/service/steward.h"

#include "base/json.h"
#include "base/log.h"
#include "consumer/cluster/takeover.h"
#include "consumer/digest.h"
#include "consumer/table/rejects.h"
#include "consumer/table/report.h"
#include "consumer/table/statements.h"
#include "sink/store/store.h"
#include "state/draft.h"

enum {
    /* Bounds what a crash must read again, and what Kafka's retention could take meanwhile. */
    SAVE_EVERY_MS = 10 * 60 * 1000,
    /* A trickle of late changes may keep a worker busy for one part in this many. */
    REST_FACTOR = 10,
    /* Without other cause, a job looks this often whether dates have gone, or have come back. */
    CHECK_OUTPUT_EVERY_MS = 10 * 60 * 1000,
    CHECK_MISSING_EVERY_MS = 10 * 1000,
};

static void run_job(void *context)
{
    consumer_steward *steward = context;
    consumer_job *job = &steward->table.job;
    consumer_table_run_job(&steward->table);
    if (job->ok && job->publishes && !job->put_off) {
        consumer_digests_refresh(steward->estate->site.options, steward->name);
    }
}

consumer_steward *consumer_steward_new(consumer_estate *estate, const char *name)
{
    consumer_steward *steward = base_alloc(1, sizeof *steward);
    steward->estate = estate;
    steward->name = base_strdup(name);
    return steward;
}

bool consumer_steward_is_owner(const consumer_steward *steward)
{
    const consumer_member *member = steward->estate->member;
    return !member || consumer_member_owns(member, steward->name);
}

/* The closed table's job carries the outcome. */
static void run_takeover(void *context)
{
    consumer_steward *steward = context;
    consumer_job *job = &steward->table.job;
    job->ok = consumer_take_over(steward->estate->site.options, steward->name,
                                 &steward->table.cancelled, &steward->new_claim, &job->err);
}

void consumer_steward_take_over(consumer_steward *steward)
{
    atomic_store(&steward->table.cancelled, false);
    steward->taking_over = true;
    steward->job_began_ms = base_steady_ms();
    steward->task = (base_task){run_takeover, steward};
    base_pool_submit(steward->estate->workers, &steward->task);
}

static void end_takeover(consumer_steward *steward)
{
    const consumer_job *job = &steward->table.job;
    steward->taking_over = false;
    steward->taken_over = job->ok;
    if (job->ok) {
        steward->claim = steward->new_claim;
        base_log(BASE_LOG_INFO, "%s: taken over in %.1f s", steward->name,
                 (double)(base_steady_ms() - steward->job_began_ms) / 1000);
    } else {
        consumer_steward_abandon(steward, &job->err);
    }
}

static bool store_report(consumer_steward *steward, json_t *report, base_error *err)
{
    bool ok = json_equal(report, steward->report) ||
              consumer_report_store(steward->estate->site.options, steward->name, report, err);
    json_decref(steward->report);
    steward->report = report;
    return ok;
}

/* Follows the table's last job. A table that is closed has none. */
static void note_store_trouble(consumer_steward *steward)
{
    const consumer_job *job = &steward->table.job;
    free(steward->store_trouble);
    steward->store_trouble = job->put_off ? base_strdup(job->err.message) : NULL;
    if (!job->put_off) {
        steward->store_retry = (base_backoff){0};
    }
}

void consumer_steward_drop(consumer_steward *steward)
{
    consumer_estate *estate = steward->estate;
    estate->hooks_running -= steward->hook.process != 0;
    consumer_hook_free(&steward->hook);
    consumer_feeds_free(&steward->feeds, estate->client);
    if (steward->open) {
        consumer_table_close(&steward->table);
    }
    note_store_trouble(steward);
    steward->open = steward->abandoned = steward->hook_done = steward->at_rest = false;
    steward->taken_over = false;
    steward->closed_ms = base_steady_ms();
}

void consumer_steward_fail(consumer_steward *steward, const char *error)
{
    consumer_steward_drop(steward);
    free(steward->error);
    steward->error = base_strdup(error);
    base_backoff_fail(&steward->retry);
    json_t *report = consumer_report_load(steward->estate->site.options, steward->name);
    base_error unreported; /* the error itself is in the log */
    json_object_set_new(report, "error", base_json_of_text(error));
    (void)!store_report(steward, report, &unreported);
}

static void forget_failure(consumer_steward *steward)
{
    free(steward->error);
    steward->error = NULL;
    steward->retry = (base_backoff){0};
}

void consumer_steward_free(consumer_steward *steward)
{
    consumer_steward_drop(steward);
    json_decref(steward->report);
    free(steward->error);
    free(steward->name);
    free(steward);
}

static bool drop_excluded_contents(consumer_table *table, base_error *err)
{
    return table->barrier.code || !consumer_rejects_have_excluded(&table->intake, &table->ledger) ||
           (consumer_rejects_drop_contents(&table->intake, &table->ledger, err) &&
            consumer_table_save(table, err));
}

bool consumer_steward_open(consumer_steward *steward, base_error *err)
{
    /* A command may have stored another report meanwhile. */
    json_decref(steward->report);
    steward->report = NULL;
    steward->open = true;
    steward->review_ms = 1;
    steward->rested_ms = 0;
    steward->saved_ms = steward->checked_ms = base_steady_ms();
    steward->hold.code = STATE_HOLD_NONE;
    bool ok = consumer_table_open(&steward->table, &steward->estate->site, steward->name, err) &&
              drop_excluded_contents(&steward->table, err);
    note_store_trouble(steward);
    return ok;
}

static void submit(consumer_steward *steward, bool publishes, base_date until)
{
    steward->job_bytes = state_batch_bytes(&steward->table.intake.batch);
    steward->job_began_ms = steward->saved_ms = base_steady_ms();
    steward->checked_ms = publishes ? steward->job_began_ms : steward->checked_ms;
    steward->at_rest = false;
    consumer_table_begin_job(&steward->table, publishes, until);
    steward->task = (base_task){run_job, steward};
    base_pool_submit(steward->estate->workers, &steward->task);
}

void consumer_steward_spill(consumer_steward *steward)
{
    submit(steward, false, BASE_DATE_ALWAYS);
}

static void ask_for_review(consumer_steward *steward, int64_t current_to_ms)
{
    steward->review_ms = steward->review_ms ? steward->review_ms : current_to_ms;
}

void consumer_steward_abandon(consumer_steward *steward, const base_error *err)
{
    steward->abandoned = true;
    steward->failure = *err;
    consumer_feeds_halt(&steward->feeds);
}

static bool is_sound(const consumer_steward *steward, base_error *err)
{
    if (steward->abandoned) {
        *err = steward->failure;
    }
    return !steward->abandoned;
}

bool consumer_steward_save(consumer_steward *steward, base_error *err)
{
    return is_sound(steward, err) &&
           (!steward->table.intake.changed || consumer_table_save(&steward->table, err));
}

void consumer_steward_collect(consumer_steward *steward)
{
    if (steward->taking_over) {
        end_takeover(steward);
        return;
    }
    base_error err;
    consumer_table *table = &steward->table;
    int64_t now_ms = base_steady_ms();
    steward->job_bytes = 0;
    if (!consumer_table_end_job(table, &err)) {
        consumer_steward_abandon(steward, &err);
        return;
    }
    note_store_trouble(steward);
    if (table->job.publishes && !table->job.put_off && steward->estate->until == BASE_DATE_NEVER) {
        steward->rested_ms = now_ms + REST_FACTOR * (now_ms - steward->job_began_ms);
    }
    /* One more job forgets what the horizon has passed. */
    if (table->job.publishes && state_ledger_reach(&table->ledger) < table->intake.roster.horizon &&
        table->ledger.roster.horizon < table->intake.roster.horizon) {
        ask_for_review(steward, 1);
    }
}

static void tend_hook(consumer_steward *steward)
{
    consumer_estate *estate = steward->estate;
    const consumer_options *options = estate->site.options;
    consumer_table *table = &steward->table;
    estate->hooks_running -= steward->hook.process != 0;
    steward->hook_done |= consumer_hook_succeeded(&steward->hook, options, steward->name);
    bool at_hand = !table->busy && !table->barrier.code;
    if (at_hand && steward->hook_done) {
        json_array_remove(consumer_pending(&table->ledger), 0);
        steward->hook_done = false;
        steward->hook_unsaved = true;
    }
    consumer_publication next;
    if (options->hook.count && at_hand && consumer_pending_at(&table->ledger, 0, &next) &&
        next.in_place && !table->job.missing.code && consumer_hook_may_start(&steward->hook) &&
        estate->hooks_running < options->threads) {
        consumer_hook_start(&steward->hook, options, &table->output, next.date, next.revision);
    }
    estate->hooks_running += steward->hook.process != 0;
}

/* Brings `hold`, `closing` and `next` up to date, and returns the last date that may be published.
 */
static base_date assess(consumer_steward *steward)
{
    consumer_estate *estate = steward->estate;
    consumer_table *table = &steward->table;
    consumer_intake *intake = &table->intake;
    state_timeline timeline;
    bool late = intake->earliest <= intake->published;
    consumer_table_timeline(table, &timeline, &late);
    consumer_table_hold(table, &timeline, &steward->hold);
    consumer_find_closing(table, &steward->feeds, estate->routes, &timeline, &steward->closing);
    steward->next = state_next_date(&table->ledger, &timeline);
    const state_gap *gap = state_open_gap(&timeline);
    base_date until =
        estate->assume_complete ? estate->until : BASE_MIN(estate->until, steward->closing.last);
    until = gap ? BASE_MIN(until, gap->from - 1) : until;
    until = intake->rejects.count ? BASE_MIN(until, intake->rejects.from - 1) : until;
    until = BASE_MIN(until, consumer_table_suspect_from(table) - 1);
    state_timeline_free(&timeline);
    /* New changes can end a hold, as when the rest of a snapshot arrives. */
    if (late || (steward->hold.code && intake->earliest != BASE_DATE_NEVER)) {
        ask_for_review(steward, estate->until == BASE_DATE_NEVER ? base_wall_ms() : 1);
    }
    intake->earliest = BASE_DATE_NEVER;
    return until;
}

static bool report(consumer_steward *steward, bool current, base_error *err)
{
    const consumer_hold *hold = &steward->hold;
    json_t *report = consumer_report_of(&steward->table, hold);
    bool empty = current && !hold->code && steward->next == BASE_DATE_NEVER;
    const char *reason = NULL, *awaited = NULL;
    if (!hold->code && !current) {
        reason = "backlog";
        awaited = "its topics to be read";
    } else if (!hold->code && steward->store_trouble) {
        reason = "store";
        awaited = "the output store";
    } else if (empty) {
        reason = "empty";
        awaited = "its first change";
    } else if (!hold->code && steward->next > steward->closing.last) {
        reason = steward->closing.reason;
        awaited = steward->closing.obstacle;
    }
    json_object_set_new(report, "empty", json_boolean(empty));
    json_object_set_new(report, "waiting_for", base_json_of_text(awaited));
    json_object_set_new(report, "waiting_reason", base_json_of_text(reason));
    json_object_set_new(report, "error", base_json_of_text(steward->error));
    json_object_set_new(report, "hook_error", base_json_of_text(steward->hook.error));
    if (hold->code && steward->estate->until == BASE_DATE_NEVER &&
        !json_equal(json_object_get(report, "hold"), json_object_get(steward->report, "hold"))) {
        base_log(BASE_LOG_WARNING, "%s is held (%s): %s", steward->name,
                 state_hold_names[hold->code], hold->message);
    }
    return store_report(steward, report, err);
}

/* Whether to start a job that publishes. */
static bool is_due(consumer_steward *steward, int64_t read_ms, base_date until)
{
    if (steward->store_trouble) {
        bool due =
            read_ms > 0 && !sink_store_is_down() && base_backoff_is_due(&steward->store_retry);
        if (due) {
            base_backoff_fail(&steward->store_retry);
        }
        return due;
    }
    steward->review_ms = BASE_MIN(steward->review_ms, base_wall_ms()); /* if the clock went back */
    consumer_hold hold;
    consumer_hold_load(&steward->table.ledger, &hold);
    bool review = steward->review_ms && read_ms >= steward->review_ms &&
                  base_steady_ms() >= steward->rested_ms;
    bool missing = steward->table.job.missing.code;
    bool check = base_steady_ms() - steward->checked_ms >=
                 (missing ? CHECK_MISSING_EVERY_MS : CHECK_OUTPUT_EVERY_MS);
    return review || (read_ms > 0 && (check || (!hold.code && !missing && steward->next <= until)));
}

/* Closes the table with nothing saved but the schemas that were seen. It opens with the next
 * survey, and then knows from the start which records to refuse. */
static bool read_again(consumer_steward *steward, base_error *err)
{
    consumer_intake_note_schemas(&steward->table.intake, &steward->table.ledger);
    bool ok = state_ledger_commit(&steward->table.ledger, err);
    consumer_steward_drop(steward);
    return ok;
}

bool consumer_steward_tend(consumer_steward *steward, base_error *err)
{
    consumer_table *table = &steward->table;
    consumer_feeds_stop_halted(&steward->feeds, steward->estate->client);
    if (!table->busy && !is_sound(steward, err)) {
        return false;
    }
    tend_hook(steward);
    if (table->busy) {
        return true;
    }
    if (consumer_exclusions_review(&table->intake.exclusions)) {
        return read_again(steward, err);
    }
    /* Nothing is published before the backlog has been read, or most of it would come late. */
    int64_t ddl_ms = consumer_apply_ddl(&table->intake, &table->site->ddl, steward->estate->routes);
    int64_t read_ms = BASE_MIN(consumer_feeds_read_ms(&steward->feeds), ddl_ms),
            now_ms = base_steady_ms();
    base_date until = assess(steward);
    bool due = is_due(steward, read_ms, until);
    steward->at_rest = read_ms > 0;
    if (steward->at_rest && (!due || table->barrier.code)) {
        forget_failure(steward);
    }
    if (!report(steward, read_ms > 0, err)) {
        return false;
    }
    if (table->barrier.code) {
        return true;
    }
    if (due) {
        steward->review_ms = 0;
        submit(steward, true, until);
    } else if (steward->hook_unsaved ||
               (table->intake.changed && now_ms > steward->saved_ms + SAVE_EVERY_MS)) {
        consumer_steward_spill(steward);
    }
    steward->hook_unsaved = false;
    steward->at_rest &= table->busy || table->job.missing.code ||
                        json_array_size(consumer_pending(&table->ledger)) == 0;
    return true;
}
