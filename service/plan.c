#include "service/plan.h"

#include "base/error.h"

static consumer_action plan_opening(const consumer_schedule *schedule,
                                    const consumer_table_status *status, int64_t now_ms)
{
    if (status->offsets_ms <= schedule->closed_ms || now_ms < status->reopen_ms) {
        return CONSUMER_DO_NOTHING;
    }
    return status->clustered && schedule->state == CONSUMER_TABLE_CLOSED ? CONSUMER_DO_TAKE_OVER
                                                                         : CONSUMER_DO_OPEN;
}

static bool should_publish(const consumer_schedule *schedule, const consumer_table_status *status,
                           int64_t now_ms)
{
    /* Most of a backlog would come late if its dates were published while it is read. */
    if (status->read_ms <= 0) {
        return false;
    }
    if (status->store_failed) {
        return !status->store_is_down && now_ms >= status->store_retry_ms;
    }
    bool reviews = schedule->review_ms && status->read_ms >= schedule->review_ms &&
                   now_ms >= schedule->rested_ms;
    int64_t check_every_ms =
        status->output_missing ? CONSUMER_CHECK_MISSING_EVERY_MS : CONSUMER_CHECK_OUTPUT_EVERY_MS;
    return status->may_close || reviews || now_ms - schedule->checked_ms >= check_every_ms;
}

static consumer_action plan_job(const consumer_schedule *schedule,
                                const consumer_table_status *status, int64_t now_ms)
{
    if (status->read_only) {
        return CONSUMER_DO_NOTHING;
    }
    if (should_publish(schedule, status, now_ms)) {
        return CONSUMER_DO_PUBLISH;
    }
    bool is_stale = status->unsaved && now_ms > schedule->began_ms + CONSUMER_SAVE_EVERY_MS;
    return status->hook_finished || is_stale ? CONSUMER_DO_SAVE : CONSUMER_DO_NOTHING;
}

consumer_action consumer_plan(const consumer_schedule *schedule,
                              const consumer_table_status *status, int64_t now_ms)
{
    if (status->disowned || status->cancelled) {
        return consumer_schedule_is_busy(schedule) ? CONSUMER_DO_CANCEL : CONSUMER_DO_CLOSE;
    }
    switch (schedule->state) {
    case CONSUMER_TABLE_CLOSED:
    case CONSUMER_TABLE_TAKEN_OVER:
        return plan_opening(schedule, status, now_ms);
    case CONSUMER_TABLE_IDLE:
        return plan_job(schedule, status, now_ms);
    case CONSUMER_TABLE_FAILED:
        return CONSUMER_DO_FAIL;
    default:
        return CONSUMER_DO_NOTHING;
    }
}

void consumer_schedule_act(consumer_schedule *schedule, consumer_action action, int64_t now_ms)
{
    if (action == CONSUMER_DO_NOTHING || action == CONSUMER_DO_CANCEL) {
        return;
    }
    BASE_ASSERT(!consumer_schedule_is_busy(schedule));
    schedule->began_ms = now_ms;
    switch (action) {
    case CONSUMER_DO_TAKE_OVER:
        schedule->state = CONSUMER_TABLE_TAKING_OVER;
        break;
    case CONSUMER_DO_OPEN:
        /* A crash or a command may have left dates to restate. */
        *schedule = (consumer_schedule){CONSUMER_TABLE_IDLE, .began_ms = now_ms,
                                        .checked_ms = now_ms, .review_ms = 1};
        break;
    case CONSUMER_DO_PUBLISH:
        schedule->state = CONSUMER_TABLE_WORKING;
        schedule->checked_ms = now_ms;
        schedule->review_ms = 0;
        break;
    case CONSUMER_DO_SAVE:
        schedule->state = CONSUMER_TABLE_WORKING;
        break;
    default:
        if (schedule->state != CONSUMER_TABLE_LOCKED) {
            schedule->state = CONSUMER_TABLE_CLOSED;
        }
        schedule->closed_ms = now_ms;
    }
}

void consumer_schedule_collect(consumer_schedule *schedule, bool rests, int64_t now_ms)
{
    BASE_ASSERT(consumer_schedule_is_busy(schedule));
    schedule->state = schedule->state == CONSUMER_TABLE_TAKING_OVER ? CONSUMER_TABLE_TAKEN_OVER
                      : schedule->state == CONSUMER_TABLE_FAILING   ? CONSUMER_TABLE_FAILED
                                                                    : CONSUMER_TABLE_IDLE;
    if (rests) {
        schedule->rested_ms = now_ms + CONSUMER_REST_FACTOR * (now_ms - schedule->began_ms);
    }
}

void consumer_schedule_fail(consumer_schedule *schedule)
{
    schedule->state =
        consumer_schedule_is_busy(schedule) ? CONSUMER_TABLE_FAILING : CONSUMER_TABLE_FAILED;
}

void consumer_schedule_lock(consumer_schedule *schedule)
{
    BASE_ASSERT(schedule->state == CONSUMER_TABLE_CLOSED ||
                schedule->state == CONSUMER_TABLE_TAKEN_OVER);
    schedule->state = CONSUMER_TABLE_LOCKED;
}

void consumer_schedule_unlock(consumer_schedule *schedule, int64_t now_ms)
{
    /* Offsets that are requested in this same millisecond may open it. */
    *schedule = (consumer_schedule){CONSUMER_TABLE_CLOSED, .closed_ms = now_ms - 1};
}
