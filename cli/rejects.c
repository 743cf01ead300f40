#include "table/rejects.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/control.h"
#include "cli/tables.h"
#include "table/table.h"

static void print_reject(void *table, const consumer_reject *reject)
{
    printf("%s\t%.*s\t%d\t%" PRId64 "\t", (const char *)table, (int)reject->topic.size,
           reject->topic.data, reject->place.partition, reject->place.offset);
    for (size_t i = 0; i < reject->cause.size; i++) {
        putchar(reject->cause.data[i] < ' ' ? ' ' : reject->cause.data[i]);
    }
    putchar('\n');
}

static bool list_table(consumer_site *site, char *name, base_error *err)
{
    int loan;
    if (!cli_borrow(site->options, name, &loan, err)) {
        return false;
    }
    consumer_table table;
    bool ok = consumer_table_open(&table, site, name, err) &&
              consumer_rejects_list(&table.ledger, print_reject, name, err);
    consumer_table_close(&table);
    close(loan);
    return ok;
}

static bool run(const cli_call *call, base_error *err)
{
    base_strings tables = {0};
    consumer_site site;
    consumer_site_init(&site, call->options, false);
    bool ok = cli_known_tables(call, &tables, err);
    BASE_EACH (table, &tables) {
        ok = ok && (!cli_may_be_held(call->options, *table) || list_table(&site, *table, err));
    }
    consumer_site_free(&site);
    base_strings_free(&tables);
    return ok;
}

const cli_command cli_rejects = {
    .name = "rejects",
    .summary = "List the records that could not be read.",
    .details =
        "Prints a line for each: table, topic, partition, offset and cause, with tabs between.\n",
    .options = {{"table", "NAME", "a table or a pattern (default: all)"}},
    .needs = CLI_NEEDS_FOLDERS | CLI_NEEDS_CALENDAR | CLI_NEEDS_SOURCE,
    .run = run,
};
