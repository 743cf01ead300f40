#include "cli/status/cluster.h"

#include "base/json.h"
#include "table/report.h"

bool cli_open_status_reader(const config_options *options, service_status_reader **status_reader,
                            base_error *err)
{
    *status_reader = NULL;
    return !options->cluster || service_status_reader_open(options, status_reader, err);
}

bool cli_read_statuses(service_status_reader *status_reader, base_strings *tables, base_error *err)
{
    bool ok = !status_reader || service_status_reader_read(status_reader, err);
    if (ok && status_reader) {
        service_status_reader_tables(status_reader, tables);
    }
    return ok;
}

json_t *cli_report(const config_options *options, const service_status_reader *status_reader,
                   const char *table)
{
    if (!status_reader) {
        return table_report_load(options, table);
    }
    json_t *report = table_report_blank(table);
    json_object_update_new(report, json_pack("{sn sb sn}", "lag", "lent", false, "instance"));
    json_object_update_existing(report, service_status_reader_report(status_reader, table));
    const char *owner = base_json_text(report, "instance");
    if (!owner || !service_status_is_live(
                      json_object_get(service_status_reader_instances(status_reader), owner))) {
        json_object_update_new(report, json_pack("{sn ss ss}", "lag", "waiting_reason", "owner",
                                                 "waiting_for", "an instance to take it over"));
    }
    return report;
}

json_t *cli_instances(const service_status_reader *status_reader)
{
    json_t *instances = json_array(), *status;
    const char *name;
    json_object_foreach (service_status_reader_instances(status_reader), name, status) {
        bool running = service_status_is_live(status);
        if (base_json_integer(status, "at_ms") > base_wall_ms() - BASE_DAY_MS) {
            json_array_append_new(
                instances, json_pack("{ss sb ss?}", "instance", name, "running", running, "outage",
                                     running ? base_json_text(status, "outage") : NULL));
        }
    }
    return instances;
}
