#include "service/budget.h"

bool consumer_budget_relieve(const consumer_stewards *stewards, const consumer_options *options)
{
    /* Half of the share fills while the other half is being written. */
    const size_t share = options->memory_bytes / 4;
    size_t filling = 0, writing = 0, largest_bytes = 0;
    consumer_steward *largest = NULL;
    bool has_job = false;
    BASE_EACH (each, stewards) {
        consumer_steward *steward = *each;
        size_t bytes = state_batch_bytes(&steward->table.intake.batch);
        filling += bytes;
        writing += steward->job_bytes;
        has_job |= consumer_schedule_is_busy(&steward->schedule);
        if (bytes > largest_bytes && steward->schedule.state == CONSUMER_TABLE_IDLE) {
            largest = steward;
            largest_bytes = bytes;
        }
    }
    /* While the big ones are busy, saving the small ones would only make many tiny runs. */
    if (largest && filling >= share / 2 && largest_bytes >= filling / (4 * stewards->count)) {
        consumer_steward_spill(largest);
        has_job = true;
    }
    return filling + writing < share || !has_job;
}
