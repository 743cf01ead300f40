/* Looks for faults in a chain, and for differences between two. */
#include "sink/sql/jobs.h"

static void check_counts(sink_script *script)
{
    json_int_t rows = 0;
    BASE_EACH (date, &script->table_info->dates) {
        rows += date->date <= script->first ? date->closed + date->opened : 0;
    }
    base_buffer_printf(sink_script_define(script, "rows"), "%" JSON_INTEGER_FORMAT, rows);
    sink_script_put(script, "-- The engine sees another number of rows than was published.\n"
                            "SELECT 'not loaded' AS problem, found, {rows} AS published\n"
                            "FROM (SELECT COUNT(*) AS found FROM {files} WHERE {dt} <= {first}) a\n"
                            "WHERE found <> {rows};\n\n");
}

/* A gap between two versions is no fault: the key was deleted and came back. */
static void check_links(sink_script *script)
{
    sink_script_put(script, "-- A version did not open exactly once, or closed more than once.\n"
                            "SELECT 'broken' AS problem, {keys}, {start}\n"
                            "FROM {files} GROUP BY {keys}, {start}\n"
                            "HAVING SUM(CASE WHEN {kind} = 'opened' THEN 1 ELSE 0 END) <> 1\n"
                            "  OR COUNT(*) > 2;\n\n");
}

static void check_versions(sink_script *script)
{
    base_buffer_printf(sink_script_define(script, "within"), "%s",
                       script->table_info->chain.closed_interval ? "<=" : "<");
    sink_script_put(
        script,
        "-- A version covers no day, or starts before the previous one ends.\n"
        "SELECT 'crossed' AS problem, {keys}, {start}\n"
        "FROM (\n"
        "  SELECT {keys}, {start}, {end},\n"
        "    LAG({end}) OVER (PARTITION BY {keys} ORDER BY {start}, {end})\n"
        "      AS zipchain_previous_end\n"
        "  FROM {checked}\n"
        ") a WHERE {start} {within} zipchain_previous_end OR NOT ({start} {within} {end});\n\n"
        "-- A key has more than one open version.\n"
        "SELECT 'doubly open' AS problem, {keys}\n"
        "FROM {checked} WHERE {end} = {open}\n"
        "GROUP BY {keys} HAVING COUNT(*) > 1;\n\n");
}

/* Compares one date, because two chains of a table seldom start on the same day. */
static void check_difference(sink_script *script)
{
    sink_script_date(script, "day", script->first);
    sink_script_put(script, "-- A row is in only one of the two tables on that date.\n"
                            "SELECT CASE WHEN SUM(zipchain_side) > 0 THEN 'only in zipchain'\n"
                            "  ELSE 'not in zipchain' END AS problem, {values}\n"
                            "FROM (\n"
                            "  SELECT 1 AS zipchain_side, {values}\n"
                            "  FROM {chain} WHERE {start} <= {day} AND {day} {within} {end}\n"
                            "  UNION ALL\n"
                            "  SELECT -1 AS zipchain_side, {values}\n"
                            "  FROM {checked} WHERE {start} <= {day} AND {day} {within} {end}\n"
                            ") a GROUP BY {values} HAVING SUM(zipchain_side) <> 0;\n\n");
}

static void name_other(sink_script *script)
{
    char *name = base_strdup(script->options->against), *dot = strchr(name, '.');
    const char *database = dot ? name : script->options->database;
    if (dot) {
        *dot = '\0';
    }
    sink_script_qualified(script, "checked", database, dot ? dot + 1 : name);
    free(name);
}

void sink_sql_check(sink_script *script)
{
    if (script->options->against) {
        name_other(script);
        check_versions(script);
        check_difference(script);
    } else {
        sink_script_table(script, "checked", "");
        check_counts(script);
        check_links(script);
        check_versions(script);
    }
}
