#include "service/run_result.h"

#include "base/log.h"

bool service_all_idle(const service_table_tasks *tasks)
{
    BASE_EACH (task, tasks) {
        if (!(*task)->idle) {
            return false;
        }
    }
    return true;
}

bool service_check_timeout(const service_table_tasks *tasks, const service_outage *outage,
                           base_error *err)
{
    int64_t limit_ms = base_monotonic_ms() - outage->options->timeout_ms;
    double seconds = (double)outage->options->timeout_ms / 1000;
    BASE_EACH (task, tasks) {
        const table_hook *hook = &(*task)->hook;
        if (hook->error && !hook->process && hook->failing_since_ms < limit_ms) {
            return BASE_FAIL(err, BASE_FAILED, "%s: %s; gave up after %g s (source.timeout)",
                             (*task)->name, hook->error, seconds);
        }
    }
    return !outage->cause || outage->since_ms > limit_ms ||
           BASE_FAIL(err, BASE_UNAVAILABLE, "%s; gave up after %g s (source.timeout)",
                     outage->cause, seconds);
}

bool service_run_result(const service_table_tasks *tasks, base_date until, base_error *err)
{
    size_t held = 0, waiting = 0;
    BASE_EACH (each, tasks) {
        const service_table_task *task = *each;
        const state_hold *hold = &task->hold;
        if (hold->code) {
            held += hold->date <= until;
            base_log(BASE_LOG_WARNING, "%s is held (%s): %s", task->name,
                     state_hold_names[hold->code], hold->message);
        }
        if (task->next <= until && !(hold->code && hold->date <= until)) {
            waiting++;
            base_log(BASE_LOG_WARNING, "%s: %s waits for %s", task->name,
                     base_date_format(task->next).text, task->close_decision.obstacle);
        }
    }
    if (held) {
        return BASE_FAIL(err, BASE_HELD, "%zu table(s) held", held);
    }
    return waiting == 0 || BASE_FAIL(err, BASE_NOT_YET,
                                     "%zu table(s) cannot close %s yet; if every change up to then "
                                     "is in Kafka, add --assume-complete",
                                     waiting, base_date_format(until).text);
}

void service_warn_of_silence(const service_table_tasks *tasks)
{
    if (tasks->count == 0) {
        base_log(BASE_LOG_WARNING, "no topic matches source.topics yet");
    }
    BASE_EACH (task, tasks) {
        if (service_task_is_open(*task) && (*task)->readers.count == 0) {
            base_log(BASE_LOG_WARNING, "%s: Kafka has none of its topics yet", (*task)->name);
        }
    }
}
