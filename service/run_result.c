#include "service/run_result.h"

#include "base/log.h"

bool consumer_all_at_rest(const consumer_stewards *stewards)
{
    BASE_EACH (steward, stewards) {
        if (!(*steward)->at_rest) {
            return false;
        }
    }
    return true;
}

bool consumer_check_patience(const consumer_stewards *stewards, const consumer_outage *outage,
                             base_error *err)
{
    int64_t limit_ms = base_steady_ms() - outage->options->timeout_ms;
    double seconds = (double)outage->options->timeout_ms / 1000;
    BASE_EACH (steward, stewards) {
        const consumer_hook *hook = &(*steward)->hook;
        if (hook->error && !hook->process && hook->failing_since_ms < limit_ms) {
            return BASE_FAIL(err, BASE_FAILED, "%s: %s; gave up after %g s (source.timeout)",
                             (*steward)->name, hook->error, seconds);
        }
    }
    return !outage->cause || outage->since_ms > limit_ms ||
           BASE_FAIL(err, BASE_UNAVAILABLE, "%s; gave up after %g s (source.timeout)",
                     outage->cause, seconds);
}

bool consumer_verdict(const consumer_stewards *stewards, base_date until, base_error *err)
{
    size_t held = 0, waiting = 0;
    BASE_EACH (each, stewards) {
        const consumer_steward *steward = *each;
        const state_hold *hold = &steward->hold;
        if (hold->code) {
            held += hold->date <= until;
            base_log(BASE_LOG_WARNING, "%s is held (%s): %s", steward->name,
                     state_hold_names[hold->code], hold->message);
        }
        if (steward->next <= until && !(hold->code && hold->date <= until)) {
            waiting++;
            base_log(BASE_LOG_WARNING, "%s: %s waits for %s", steward->name,
                     base_date_format(steward->next).text, steward->closing.obstacle);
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

void consumer_warn_of_silence(const consumer_stewards *stewards)
{
    if (stewards->count == 0) {
        base_log(BASE_LOG_WARNING, "no topic matches source.topics yet");
    }
    BASE_EACH (steward, stewards) {
        if (consumer_steward_is_open(*steward) && (*steward)->feeds.count == 0) {
            base_log(BASE_LOG_WARNING, "%s: Kafka has none of its topics yet", (*steward)->name);
        }
    }
}
