#include "table/transform.h"

static bool check_exclusions(consumer_intake *intake, base_bytes topic, const schema_event *event,
                             base_error *err)
{
    if (!event->all_columns || intake->watching) {
        return true;
    }
    /* The date only bounds a hold, so one from the future must not put that off. */
    if (event->dated_ms > intake->now_ms) {
        intake->now_ms = base_wall_ms();
    }
    base_date date =
        base_calendar_date(&intake->calendar, BASE_MIN(event->dated_ms, intake->now_ms));
    if (consumer_exclusions_admit(&intake->exclusions, topic, event, date)) {
        return true;
    }
    base_error_set(err, BASE_INVALID, "its schema may have an excluded column under a new name");
    err->code = CONSUMER_SUSPECT_COLUMN;
    return false;
}

bool consumer_transform(consumer_intake *intake, base_bytes topic, schema_events *events,
                        base_error *err)
{
    /* A statement is a record of its own, and counts only on the schema-change topic. */
    if (events->count && events->items[0].op == SCHEMA_DDL) {
        events->count = 0;
    }
    BASE_EACH (event, events) {
        if (!check_exclusions(intake, topic, event, err)) {
            return false;
        }
    }
    return true;
}
