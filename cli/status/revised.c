#include "cli/status/revised.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/calendar.h"
#include "base/json.h"
#include "config/parse.h"
#include "schema/text.h"
#include "table/manifest_cache.h"

static bool parse_time(const char *text, const config_options *options, int64_t *seconds,
                       base_error *err)
{
    base_calendar calendar = {options->day_start_seconds};
    base_date date;
    int64_t ago_ms;
    schema_value time;
    if (base_date_parse(text, &date)) {
        *seconds = base_calendar_start_ms(&calendar, date) / 1000;
    } else if (config_parse_duration(text, &ago_ms)) {
        *seconds = (base_wall_ms() - ago_ms) / 1000;
    } else if (schema_parse(base_bytes_of(text), (schema_type){SCHEMA_TYPE_TIMESTAMP}, &time)) {
        *seconds =
            time.kind == SCHEMA_INSTANT ? time.seconds : base_zone_instant_seconds(time.seconds);
    } else {
        return BASE_FAIL(err, BASE_USAGE,
                         "--revised-since %s is not a date, a time such as 2026-03-01T08:00:00Z, "
                         "or a duration such as 24h",
                         text);
    }
    return true;
}

/* As the manifests spell it. */
static json_t *json_of_instant(int64_t seconds)
{
    int clock = (int)base_floor_mod(seconds, BASE_DAY_SECONDS);
    return json_sprintf("%sT%02d:%02d:%02dZ",
                        base_date_format(base_floor_div(seconds, BASE_DAY_SECONDS)).text,
                        clock / 3600, clock / 60 % 60, clock % 60);
}

static bool add_table(const config_options *options, const char *table, int64_t since_seconds,
                      json_t *revised, base_error *err)
{
    table_manifest_summaries summaries = {0};
    bool ok = table_manifest_summaries_load(options, table, &summaries, err);
    BASE_EACH (summary, &summaries) {
        if (summary->revision > 1 && summary->published_seconds >= since_seconds) {
            json_array_append_new(revised,
                                  json_pack("{so so sI so}", "table", base_json_of_text(table),
                                            "date", base_json_of_date(summary->date), "revision",
                                            (json_int_t)summary->revision, "published_at",
                                            json_of_instant(summary->published_seconds)));
        }
    }
    free(summaries.items);
    return ok;
}

static void print_lines(const json_t *revised)
{
    size_t index;
    const json_t *each;
    json_array_foreach (revised, index, each) {
        printf("%s\t%s\t%" PRId64 "\t%s\n", base_json_text(each, "table"),
               base_json_text(each, "date"), base_json_integer(each, "revision"),
               base_json_text(each, "published_at"));
    }
}

bool cli_list_revised(const cli_call *call, const base_strings *tables, base_error *err)
{
    int64_t since_seconds;
    if (!parse_time(cli_value(call, "revised-since"), call->options, &since_seconds, err)) {
        return false;
    }
    json_t *answer = json_pack("{so s[]}", "since", json_of_instant(since_seconds), "revised");
    json_t *revised = json_object_get(answer, "revised");
    bool ok = true;
    BASE_EACH (table, tables) {
        ok = ok && add_table(call->options, *table, since_seconds, revised, err);
    }
    if (ok && cli_value(call, "json")) {
        cli_print_json(answer);
    } else if (ok) {
        print_lines(revised);
    }
    json_decref(answer);
    return ok;
}
