#include "service/table_task.h"

#include "base/json.h"
#include "base/log.h"
#include "service/cluster/takeover.h"
#include "storage/storage.h"
#include "table/lock.h"
#include "table/manifest_cache.h"
#include "table/rejects.h"
#include "table/report.h"
#include "table/statements.h"

static bool has_published(const consumer_steward *steward)
{
    return steward->request.publishes && steward->result.ok && !steward->result.store_failed;
}

static void run_job(void *context)
{
    consumer_steward *steward = context;
    steward->result = consumer_publisher_run(steward->table.publisher, &steward->request);
    if (has_published(steward)) {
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

static void start_task(consumer_steward *steward, consumer_action action, void (*run)(void *))
{
    consumer_schedule_act(&steward->schedule, action, base_steady_ms());
    steward->at_rest = false;
    steward->task = (base_task){run, steward};
    base_pool_submit(steward->estate->workers, &steward->task);
}

static void run_takeover(void *context)
{
    consumer_steward *steward = context;
    steward->takeover.ok =
        consumer_take_over(steward->estate->site.options, steward->name, &steward->table.cancelled,
                           &steward->takeover.claim, &steward->takeover.err);
}

static void end_takeover(consumer_steward *steward)
{
    int64_t now_ms = base_steady_ms();
    consumer_schedule_collect(&steward->schedule, false, now_ms);
    if (steward->takeover.ok) {
        steward->claim = steward->takeover.claim;
        base_log(BASE_LOG_INFO, "%s: taken over in %.1f s", steward->name,
                 (double)(now_ms - steward->schedule.began_ms) / 1000);
    } else {
        consumer_steward_abandon(steward, &steward->takeover.err);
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
    const consumer_job_result *job = &steward->table.last_job;
    free(steward->store_trouble);
    steward->store_trouble = job->store_failed ? base_strdup(job->err.message) : NULL;
    if (!job->store_failed) {
        steward->store_retry = (base_backoff){0};
    }
}

void consumer_steward_drop(consumer_steward *steward)
{
    consumer_estate *estate = steward->estate;
    estate->hooks_running -= steward->hook.process != 0;
    consumer_hook_free(&steward->hook);
    consumer_feeds_free(&steward->feeds, estate->client);
    consumer_table_close(&steward->table);
    note_store_trouble(steward);
    steward->at_rest = false;
    consumer_schedule_act(&steward->schedule, CONSUMER_DO_CLOSE, base_steady_ms());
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

void consumer_steward_lock(consumer_steward *steward)
{
    base_log(BASE_LOG_INFO, "%s: a command has it; it goes on when that ends", steward->name);
    consumer_schedule_lock(&steward->schedule);
    if (!steward->report) {
        steward->report = consumer_report_load(steward->estate->site.options, steward->name);
    }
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

static bool open_table(consumer_steward *steward, base_error *err)
{
    /* A command may have stored another report meanwhile. */
    json_decref(steward->report);
    steward->report = NULL;
    consumer_schedule_act(&steward->schedule, CONSUMER_DO_OPEN, base_steady_ms());
    steward->hold.code = STATE_HOLD_NONE;
    bool ok = consumer_table_open(&steward->table, &steward->estate->site, steward->name, err) &&
              drop_excluded_contents(&steward->table, err);
    note_store_trouble(steward);
    return ok;
}

static void start_job(consumer_steward *steward, consumer_action action)
{
    bool publishes = action == CONSUMER_DO_PUBLISH;
    if (publishes && steward->store_trouble) {
        base_backoff_fail(&steward->store_retry);
    }
    steward->job_bytes = state_batch_bytes(&steward->table.intake.batch);
    steward->request = consumer_table_begin_job(
        &steward->table, publishes, publishes ? steward->closing.until : BASE_DATE_ALWAYS);
    start_task(steward, action, run_job);
}

void consumer_steward_spill(consumer_steward *steward)
{
    start_job(steward, CONSUMER_DO_SAVE);
}

static void ask_for_review(consumer_steward *steward, int64_t current_to_ms)
{
    consumer_schedule *schedule = &steward->schedule;
    schedule->review_ms = schedule->review_ms ? schedule->review_ms : current_to_ms;
}

void consumer_steward_abandon(consumer_steward *steward, const base_error *err)
{
    consumer_schedule_fail(&steward->schedule);
    steward->failure = *err;
    consumer_feeds_halt(&steward->feeds);
}

bool consumer_steward_save(consumer_steward *steward, base_error *err)
{
    if (steward->schedule.state == CONSUMER_TABLE_FAILED) {
        *err = steward->failure;
        return false;
    }
    return !steward->table.intake.changed || consumer_table_save(&steward->table, err);
}

static void end_job(consumer_steward *steward)
{
    base_error err;
    consumer_table *table = &steward->table;
    bool ok = consumer_table_end_job(table, steward->result, &err);
    bool rests = has_published(steward) && steward->estate->until == BASE_DATE_NEVER;
    consumer_schedule_collect(&steward->schedule, rests, base_steady_ms());
    steward->job_bytes = 0;
    if (!ok) {
        consumer_steward_abandon(steward, &err);
        return;
    }
    note_store_trouble(steward);
    /* One more job forgets what the horizon has passed. */
    if (steward->request.publishes &&
        state_ledger_reach(&table->ledger) < table->intake.roster.horizon &&
        table->ledger.roster.horizon < table->intake.roster.horizon) {
        ask_for_review(steward, 1);
    }
}

void consumer_steward_collect(consumer_steward *steward)
{
    if (steward->schedule.state == CONSUMER_TABLE_TAKING_OVER) {
        end_takeover(steward);
    } else {
        end_job(steward);
    }
}

static bool tend_hook(consumer_steward *steward)
{
    consumer_estate *estate = steward->estate;
    estate->hooks_running -= steward->hook.process != 0;
    bool finished = consumer_hook_tend(&steward->hook, &steward->table,
                                       estate->hooks_running < estate->site.options->threads);
    estate->hooks_running += steward->hook.process != 0;
    return finished;
}

/* Brings `hold`, `closing` and `next` up to date, and asks for a review after late changes. */
static void assess(consumer_steward *steward)
{
    consumer_estate *estate = steward->estate;
    consumer_table *table = &steward->table;
    consumer_intake *intake = &table->intake;
    int64_t wall_ms = base_wall_ms();
    state_timeline timeline;
    bool late = intake->earliest <= intake->published;
    consumer_table_timeline(table, &timeline, &late);
    consumer_table_hold(table, &timeline, &steward->hold);
    consumer_close_facts facts =
        consumer_close_facts_of(table, &steward->feeds, estate->routes, &timeline);
    facts.until = estate->until;
    facts.assume_complete = estate->assume_complete;
    steward->closing = consumer_close_policy(&facts, &estate->site.clock, wall_ms);
    steward->next = facts.next;
    free(facts.inputs.items);
    state_timeline_free(&timeline);
    /* New changes can end a hold, as when the rest of a snapshot arrives. */
    if (late || (steward->hold.code && intake->earliest != BASE_DATE_NEVER)) {
        ask_for_review(steward, estate->until == BASE_DATE_NEVER ? wall_ms : 1);
    }
    /* The clock may have gone back. */
    steward->schedule.review_ms = BASE_MIN(steward->schedule.review_ms, wall_ms);
    intake->earliest = BASE_DATE_NEVER;
}

static bool report(consumer_steward *steward, bool current, base_error *err)
{
    const state_hold *hold = &steward->hold;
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
    } else if (!hold->code && steward->next > steward->closing.complete) {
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

/* Closes the table with nothing saved but the schemas that were seen. It opens with the next
 * survey, and then knows from the start which records to refuse. */
static bool read_again(consumer_steward *steward, base_error *err)
{
    consumer_intake_note_schemas(&steward->table.intake, &steward->table.ledger);
    bool ok = state_ledger_commit(&steward->table.ledger, err);
    consumer_steward_drop(steward);
    return ok;
}

/* The part that is known in every state. */
static consumer_table_status status_of(const consumer_steward *steward)
{
    return (consumer_table_status){
        .clustered = steward->estate->member != NULL,
        .disowned = !consumer_steward_is_owner(steward),
        .cancelled = atomic_load(&steward->table.cancelled),
        .reopen_ms = steward->retry.due_ms,
    };
}

static void complete_status(consumer_steward *steward, consumer_table_status *status)
{
    consumer_table *table = &steward->table;
    int64_t ddl_ms = consumer_apply_ddl(&table->intake, &table->site->ddl, steward->estate->routes);
    assess(steward);
    status->read_ms = BASE_MIN(consumer_feeds_read_ms(&steward->feeds), ddl_ms);
    status->may_close = steward->closing.may_close;
    status->read_only = table->barrier.code;
    status->output_missing = table->last_job.missing.code;
    status->unsaved = table->intake.changed;
    status->store_failed = steward->store_trouble != NULL;
    status->store_is_down = status->store_failed && sink_store_is_down();
    status->store_retry_ms = steward->store_retry.due_ms;
}

static void let_go(consumer_steward *steward)
{
    if (consumer_steward_is_open(steward)) {
        base_log(BASE_LOG_INFO, "%s: it passes to another instance", steward->name);
    }
    consumer_steward_drop(steward);
    json_decref(steward->report);
    steward->report = NULL;
}

static bool act(consumer_steward *steward, consumer_action action, base_error *err)
{
    switch (action) {
    case CONSUMER_DO_NOTHING:
        break;
    case CONSUMER_DO_TAKE_OVER:
        start_task(steward, action, run_takeover);
        break;
    case CONSUMER_DO_OPEN:
        return open_table(steward, err);
    case CONSUMER_DO_SAVE:
    case CONSUMER_DO_PUBLISH:
        start_job(steward, action);
        break;
    case CONSUMER_DO_CANCEL:
        atomic_store(&steward->table.cancelled, true);
        break;
    case CONSUMER_DO_CLOSE:
        let_go(steward);
        break;
    case CONSUMER_DO_FAIL:
        *err = steward->failure;
        return false;
    }
    return true;
}

bool consumer_steward_offer(consumer_steward *steward, int64_t offsets_ms, base_error *err)
{
    consumer_table_status status = status_of(steward);
    status.offsets_ms = offsets_ms;
    consumer_action action = consumer_plan(&steward->schedule, &status, base_steady_ms());
    if (action != CONSUMER_DO_TAKE_OVER && action != CONSUMER_DO_OPEN) {
        return true;
    }
    if (consumer_is_on_loan(steward->estate->site.options, steward->name)) {
        consumer_steward_lock(steward);
        return true;
    }
    return act(steward, action, err);
}

static bool tend_idle(consumer_steward *steward, consumer_table_status *status, base_error *err)
{
    consumer_table *table = &steward->table;
    if (consumer_exclusions_review(&table->intake.exclusions)) {
        return read_again(steward, err);
    }
    complete_status(steward, status);
    consumer_action action = consumer_plan(&steward->schedule, status, base_steady_ms());
    bool current = status->read_ms > 0;
    if (current && action != CONSUMER_DO_PUBLISH) {
        forget_failure(steward);
    }
    steward->at_rest = current && (status->read_only || status->output_missing ||
                                   table->ledger.pending.count == 0);
    return report(steward, current, err) && act(steward, action, err);
}

bool consumer_steward_tend(consumer_steward *steward, base_error *err)
{
    consumer_table_status status = status_of(steward);
    consumer_table_state state = steward->schedule.state;
    consumer_feeds_stop_halted(&steward->feeds, steward->estate->client);
    if (!status.disowned && !status.cancelled &&
        (state == CONSUMER_TABLE_IDLE || state == CONSUMER_TABLE_WORKING)) {
        status.hook_finished = tend_hook(steward);
        if (state == CONSUMER_TABLE_IDLE) {
            return tend_idle(steward, &status, err);
        }
    }
    return act(steward, consumer_plan(&steward->schedule, &status, base_steady_ms()), err);
}
