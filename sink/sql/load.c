/* Registers dates, and defines the views over them. */
#include "sink/sql/external.h"
#include "sink/sql/jobs.h"

/* Files are not rewritten for a new column or a wider type, so the view makes up for both. */
static void put_column(sink_script *script, sink_sql_era era, const sink_sql_column *wanted,
                       size_t position)
{
    sink_script_column(script, wanted->column);
    if (wanted->preset.data) {
        sink_sql_quote_value(script->dialect, wanted->column.type, wanted->preset,
                             sink_script_define(script, "default"));
    }
    if (position == era.newest->columns.count) {
        sink_script_put(script, wanted->preset.data ? "{default} AS {name}"
                                                    : "CAST(NULL AS {type}) AS {name}");
        return;
    }
    const sink_sql_layout *added = era.oldest;
    while (added->columns.count <= position) {
        added++;
    }
    sink_script_partition(script, "added", added->first);
    schema_type stored = era.newest->columns.items[position].column.type;
    bool filled = wanted->preset.data && added != era.oldest;
    bool cast =
        !schema_type_equal(sink_sql_external_type(script, era.newest, stored), wanted->column.type);
    sink_script_put(script, filled ? "CASE WHEN {dt} < {added} THEN {default} ELSE " : "");
    bool encoded = cast && stored.id == SCHEMA_TYPE_BINARY && wanted->column.type.id == stored.id;
    sink_script_put(script, encoded ? "unbase64({name})"
                            : cast  ? "CAST({name} AS {type})"
                                    : "{name}");
    sink_script_put(script, filled ? " END AS {name}" : cast ? " AS {name}" : "");
}

/* The column's index, or the layout's column count if it lacks the column. Tries `likely` first. */
static size_t find_column(const sink_sql_layout *layout, const char *name, size_t likely)
{
    const sink_sql_column *columns = layout->columns.items;
    size_t at = likely;
    if (at >= layout->columns.count || strcmp(columns[at].column.name, name) != 0) {
        for (at = 0; at < layout->columns.count && strcmp(columns[at].column.name, name) != 0;) {
            at++;
        }
    }
    return at;
}

static void select_era(sink_script *script, sink_sql_era era)
{
    const sink_sql_table_info *table_info = script->table_info;
    sink_script_put(script, "SELECT\n");
    for (size_t i = 0; i < table_info->columns.count; i++) {
        const sink_sql_column *column = &table_info->columns.items[i];
        sink_script_put(script, "  ");
        put_column(script, era, column, find_column(era.newest, column->column.name, i));
        sink_script_put(script, ",\n");
    }
    sink_sql_name_external(script, era.newest);
    sink_script_partition(script, "oldest", era.oldest->first);
    sink_script_partition(script, "newest", era.newest->last);
    sink_script_put(script, "  {dt}, {kind}\nFROM {external} WHERE {dt} >= {oldest}");
    if (era.newest != &table_info->layouts.items[table_info->layouts.count - 1]) {
        sink_script_put(script, " AND {dt} <= {newest}");
    }
}

static void create_views(sink_script *script)
{
    sink_script_put(script, "CREATE OR REPLACE VIEW {files} AS\n");
    for (sink_sql_era era = {0}; sink_sql_next_era(script->table_info, &era);) {
        sink_script_put(script,
                        era.oldest == script->table_info->layouts.items ? "" : "\nUNION ALL\n");
        select_era(script, era);
    }
    sink_script_list(script, "a_values", SINK_SQL_SOURCE, "a.{name}", ", ");
    sink_script_put(script,
                    ";\n\n"
                    "CREATE OR REPLACE VIEW {chain} AS\n"
                    "SELECT {start}, {end}, {values}\n"
                    "FROM {files} WHERE {kind} = 'closed'\n"
                    "UNION ALL\n"
                    "SELECT a.{start}, a.{end}, {a_values}\n"
                    "FROM {files} a\n"
                    "LEFT JOIN (SELECT {start}, {keys} FROM {files} WHERE {kind} = 'closed') b\n"
                    "  ON {same_key} AND a.{start} = b.{start}\n"
                    "WHERE a.{kind} = 'opened' AND b.{start} IS NULL;\n\n"
                    "CREATE OR REPLACE VIEW {latest} AS\n"
                    "SELECT {values}\n"
                    "FROM {chain} WHERE {end} = {open};\n\n");
}

void sink_sql_load(sink_script *script)
{
    /* A restatement may have moved a change of columns to an earlier date. */
    bool redefine = script->columns_changed || script->restated;
    if (redefine && script->options->database) {
        sink_sql_quote_name(script->dialect, script->options->database,
                            sink_script_define(script, "database"));
        sink_script_put(script, "CREATE SCHEMA IF NOT EXISTS {database};\n\n");
    }
    for (sink_sql_era era = {0}; sink_sql_next_era(script->table_info, &era);) {
        if (redefine) {
            sink_sql_create_external(script, era);
        }
        sink_sql_add_partitions(script, era, redefine ? BASE_DATE_ALWAYS : script->first);
    }
    /* DuckDB finds new dates by itself. It gets the views anyway, so that no script is empty. */
    if (redefine || script->dialect == SINK_SQL_DUCKDB) {
        create_views(script);
    }
    if (redefine) {
        sink_sql_drop_replaced(script);
    }
}
