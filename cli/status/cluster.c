#include "cli/status/cluster.h"

#include "base/json.h"
#include "table/report.h"

bool cli_open_board(const consumer_options *options, consumer_board **board, base_error *err)
{
    *board = NULL;
    return !options->cluster || consumer_board_open(options, board, err);
}

bool cli_read_board(consumer_board *board, base_strings *tables, base_error *err)
{
    bool ok = !board || consumer_board_read(board, err);
    if (ok && board) {
        consumer_board_tables(board, tables);
    }
    return ok;
}

json_t *cli_report(const consumer_options *options, const consumer_board *board, const char *table)
{
    if (!board) {
        return consumer_report_load(options, table);
    }
    json_t *report = consumer_report_blank(table);
    json_object_update_new(report, json_pack("{sn sb sn}", "lag", "lent", false, "instance"));
    json_object_update_existing(report, consumer_board_report(board, table));
    const char *owner = base_json_text(report, "instance");
    if (!owner ||
        !consumer_bulletin_is_live(json_object_get(consumer_board_bulletins(board), owner))) {
        json_object_update_new(report, json_pack("{sn ss ss}", "lag", "waiting_reason", "owner",
                                                 "waiting_for", "an instance to take it over"));
    }
    return report;
}

json_t *cli_instances(const consumer_board *board)
{
    json_t *instances = json_array(), *bulletin;
    const char *name;
    json_object_foreach (consumer_board_bulletins(board), name, bulletin) {
        bool running = consumer_bulletin_is_live(bulletin);
        if (base_json_integer(bulletin, "at_ms") > base_wall_ms() - BASE_DAY_MS) {
            json_array_append_new(
                instances, json_pack("{ss sb ss?}", "instance", name, "running", running, "outage",
                                     running ? base_json_text(bulletin, "outage") : NULL));
        }
    }
    return instances;
}
