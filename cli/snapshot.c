#include "admin/inspect/snapshot.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/tables.h"

static bool run(const cli_call *call, base_error *err)
{
    char *table = NULL;
    const char *path;
    base_date date;
    uint64_t rows;
    bool ok = cli_one_table(call, &table, err) && cli_date(call, "date", &date, err) &&
              cli_require(call, "out", &path, err) &&
              cli_check_dates(call->options, table, date, err) &&
              admin_snapshot(call->options, table, date, path, &rows, err);
    if (ok) {
        printf("%s as of %s: %" PRIu64 " row%s in %s\n", table, base_date_format(date).text, rows,
               rows == 1 ? "" : "s", path);
    }
    free(table);
    return ok;
}

const cli_command cli_snapshot = {
    .name = "snapshot",
    .summary = "Write the whole table as of a published date.",
    .details = "The rows go to DIR/part-*, sorted by key, in the output's format. Only the\n"
               "published files are read.\n",
    .options = {{"table", "NAME", "the table"},
                {"date", "DATE", "the rows are those at the end of this date"},
                {"out", "DIR", "a new or empty folder, or an earlier snapshot to replace"}},
    .needs = CONFIG_NEEDS_FOLDERS,
    .run = run,
};
