#include "service/scheduler.h"

#include "base/log.h"
#include "service/budget.h"
#include "storage/lease.h"
#include "table/lock.h"
#include "table/report.h"

void consumer_staff_fail(consumer_staff *staff, const base_error *err)
{
    staff->failure = staff->failed ? staff->failure : *err;
    staff->failed = true;
}

/* The endless service opens the table again later, and goes on with the others meanwhile. */
static void give_up(consumer_staff *staff, consumer_steward *steward, base_error *err)
{
    /* That is no fault of the table's, and no other table could be published either. */
    if (sink_is_in_use(err)) {
        consumer_steward_drop(steward);
        consumer_staff_fail(staff, err);
        return;
    }
    consumer_steward_fail(steward, err->message);
    base_error_prefix(err, "%s", steward->name);
    if (consumer_is_batch(staff)) {
        consumer_staff_fail(staff, err);
    } else {
        base_log(BASE_LOG_ERROR, "%s; it will be tried again", err->message);
    }
}

static consumer_steward *find_steward(const consumer_staff *staff, const char *table)
{
    BASE_EACH (steward, &staff->stewards) {
        if (strcmp((*steward)->name, table) == 0) {
            return *steward;
        }
    }
    return NULL;
}

consumer_steward *consumer_staff_call(consumer_staff *staff, const char *table, int64_t survey_ms)
{
    consumer_steward *steward = find_steward(staff, table);
    if (!steward) {
        steward = *BASE_PUSH(&staff->stewards, consumer_steward_new(&staff->estate, table));
    }
    base_error err;
    if (!consumer_steward_offer(steward, survey_ms, &err)) {
        give_up(staff, steward, &err);
    }
    return steward;
}

/* False if no job had ended. A failed one is dealt with when its table is next tended. */
static bool collect_job(consumer_staff *staff, bool wait)
{
    base_task *task = base_pool_collect(staff->estate.workers, wait);
    if (task) {
        consumer_steward *steward = task->context;
        staff->wants_survey |= steward->schedule.state == CONSUMER_TABLE_TAKING_OVER;
        consumer_steward_collect(steward);
        staff->stirred = staff->unweighed = true;
    }
    return task != NULL;
}

bool consumer_staff_keep_to_budget(consumer_staff *staff)
{
    while (collect_job(staff, false)) {
    }
    if (staff->unweighed) {
        staff->paused = !consumer_budget_relieve(&staff->stewards, staff->estate.site.options);
    }
    staff->unweighed = false;
    return !staff->paused;
}

static void start_backlogs(consumer_staff *staff)
{
    consumer_leaders busy = {0};
    BASE_EACH (steward, &staff->stewards) {
        consumer_feeds_note_turns(&(*steward)->feeds, &busy);
    }
    BASE_EACH (steward, &staff->stewards) {
        base_error err;
        if (!consumer_feeds_take_turns(&(*steward)->feeds, staff->estate.client, &busy, &err)) {
            consumer_steward_abandon(*steward, &err);
        }
    }
    free(busy.items);
}

/* Ends the table's job early, saves what has been read, and closes it. */
static void put_away(consumer_staff *staff, consumer_steward *steward)
{
    base_error err;
    while (consumer_schedule_is_busy(&steward->schedule)) {
        atomic_store(&steward->table.cancelled, true);
        collect_job(staff, true);
    }
    if (consumer_steward_is_open(steward) && !consumer_steward_save(steward, &err)) {
        give_up(staff, steward, &err);
    }
    consumer_steward_drop(steward);
}

bool consumer_staff_tend(consumer_staff *staff)
{
    bool troubled = false;
    const char *store_trouble = NULL;
    BASE_EACH (steward, &staff->stewards) {
        base_error err;
        if (!consumer_steward_tend(*steward, &err)) {
            give_up(staff, *steward, &err);
        }
        troubled |= consumer_feeds_troubled(&(*steward)->feeds);
        store_trouble = store_trouble ? store_trouble : (*steward)->store_trouble;
    }
    if (store_trouble) {
        consumer_outage_note(&staff->outage, store_trouble);
    }
    start_backlogs(staff);
    return troubled || store_trouble;
}

void consumer_staff_lend(consumer_staff *staff, const char *table)
{
    consumer_steward *steward = find_steward(staff, table);
    if (steward && steward->schedule.state != CONSUMER_TABLE_LOCKED) {
        put_away(staff, steward);
        consumer_steward_lock(steward);
    }
}

bool consumer_staff_take_back(consumer_staff *staff)
{
    bool any = false;
    BASE_EACH (each, &staff->stewards) {
        consumer_steward *steward = *each;
        if (steward->schedule.state == CONSUMER_TABLE_LOCKED &&
            !consumer_is_on_loan(staff->estate.site.options, steward->name)) {
            /* The command may have mended whatever failed, schemas included. */
            consumer_schedule_unlock(&steward->schedule, base_steady_ms());
            steward->retry = (base_backoff){0};
            schema_registry_forget(staff->estate.site.registry);
            any = true;
        }
    }
    return any;
}

void consumer_staff_stand_down(consumer_staff *staff)
{
    BASE_EACH (steward, &staff->stewards) {
        if ((*steward)->schedule.state == CONSUMER_TABLE_TAKING_OVER) {
            atomic_store(&(*steward)->table.cancelled, true);
        }
    }
    BASE_EACH (steward, &staff->stewards) {
        put_away(staff, *steward);
    }
}

void consumer_staff_dismiss(consumer_staff *staff)
{
    BASE_EACH (steward, &staff->stewards) {
        consumer_steward_free(*steward);
    }
    free(staff->stewards.items);
}
