#include "source/cdc/connector.h"

BASE_INLINE bool is_text(const schema_value *value, const char *text)
{
    return value->kind >= SCHEMA_TEXT && base_bytes_is(value->bytes, text);
}

static bool refuse_time(const char *database, const source_plan *plan, base_error *err)
{
    return BASE_FAIL(err, BASE_INVALID,
                     "the %s connector sends the time at which it read a change, so whenever it is "
                     "behind, changes would get a later date than their own. Set `time = COLUMN` "
                     "to date them by a column of the row, or accept that with `time = %s`",
                     database, plan->flat ? "__source_ts_ms" : "source.ts_ms");
}

static bool refuse_rows(const char *database, base_error *err)
{
    return BASE_FAIL(err, BASE_INVALID,
                     "the %s connector sends only the columns that changed, from logs that have no "
                     "common order, so zipchain cannot build a chain from this topic",
                     database);
}

/* Only these two kinds of Spanner's change streams have the columns that did not change. */
static bool has_whole_rows(const schema_value *capture_type)
{
    return capture_type->kind == SCHEMA_NULL || is_text(capture_type, "NEW_ROW") ||
           is_text(capture_type, "NEW_ROW_AND_OLD_VALUES");
}

bool source_connector_check(const source_plan *plan, const schema_value *values,
                            const schema_options *options, base_error *err)
{
    const schema_value *name = &values[plan->connector];
    if (!options->time && (is_text(name, "db2") || is_text(name, "informix"))) {
        return refuse_time(is_text(name, "db2") ? "Db2" : "Informix", plan, err);
    }
    if (is_text(name, "cassandra") || is_text(name, "yugabytedb")) {
        return refuse_rows(is_text(name, "cassandra") ? "Cassandra" : "YugabyteDB gRPC", err);
    }
    return has_whole_rows(&values[plan->capture_type]) ||
           BASE_FAIL(err, BASE_INVALID,
                     "its Spanner change stream has only the columns that changed; capture the "
                     "table anew, from a stream whose value_capture_type is NEW_ROW");
}
