#include "state/chain/failover.h"

#include "base/json.h"

/* The assumed limit of the clock skew between two servers. Further than this from a failover, time
 * alone decides. */
#define SKEW_US (INT64_C(600) * 1000000)

/* Whether a position is nearer to the new log's first than to the old log's last, or below both. */
static bool is_nearer_to_first(const state_failover *failover, const schema_position *position)
{
    schema_position middle = failover->first.position;
    const schema_uint128 *last = failover->last.position.parts;
    size_t i = 0;
    while (i + 1 < SCHEMA_POSITION_PARTS && middle.parts[i] == last[i]) {
        i++;
    }
    middle.parts[i] += (last[i] - middle.parts[i] + 1) / 2;
    while (++i < SCHEMA_POSITION_PARTS) {
        middle.parts[i] = 0;
    }
    return schema_position_compare(position, &middle) < 0;
}

bool state_failover_precedes(const state_failover *failover, const state_log_point *point,
                             uint32_t server_id)
{
    int64_t last_us = failover->last.clock_us, first_us = failover->first.clock_us;
    if (point->clock_us > BASE_MAX(last_us, first_us) + SKEW_US ||
        point->clock_us < BASE_MIN(last_us, first_us) - SKEW_US) {
        return point->clock_us > last_us;
    }
    bool low = schema_position_compare(&point->position, &failover->first.position) <= 0;
    if (failover->old_server_id != failover->new_server_id) {
        /* Changes that the new primary had replicated keep the old server id in its log, but come
         * first there. So the old id proves the old log only at a higher position. */
        if (server_id == failover->new_server_id ||
            (server_id == failover->old_server_id && !low)) {
            return server_id == failover->new_server_id;
        }
    }
    bool after_last = point->clock_us > last_us, from_first = point->clock_us >= first_us;
    return after_last == from_first ? after_last : is_nearer_to_first(failover, &point->position);
}

json_t *state_failover_save(const state_failover *failover)
{
    return json_pack("{so so sI sI}", "last", state_log_point_save(&failover->last), "first",
                     state_log_point_save(&failover->first), "old_server",
                     (json_int_t)failover->old_server_id, "new_server",
                     (json_int_t)failover->new_server_id);
}

bool state_failover_load(const json_t *saved, state_failover *failover)
{
    failover->old_server_id = (uint32_t)base_json_integer(saved, "old_server");
    failover->new_server_id = (uint32_t)base_json_integer(saved, "new_server");
    return state_log_point_load(json_object_get(saved, "last"), &failover->last) &&
           state_log_point_load(json_object_get(saved, "first"), &failover->first);
}
