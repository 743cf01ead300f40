/* When a change happened. Confined to one thread at a time. */
#ifndef SOURCE_CDC_EVENT_TIME_H
#define SOURCE_CDC_EVENT_TIME_H

#include "source/cdc/plan.h"

/* Remembers the zone's offset at the wall time that it last met. Zero it, then set the day's start.
 */
typedef struct {
    int32_t day_start_seconds;
    int64_t quarter_hour, offset_seconds;
} source_time_resolver;

/* Sets the event's `source_ms` and `dated_ms`, given its `op` and `phase`. */
BASE_MUST_USE bool source_event_date(source_time_resolver *time_resolver, const source_plan *plan,
                                     const schema_value *values, int64_t record_ms,
                                     schema_event *event, base_error *err);

#endif
