#include <stdio.h>

#include "admin/inspect/key_history_print.h"
#include "cli/tables.h"

static void print_history(const cli_call *call, const admin_key_history *history)
{
    if (cli_value(call, "json")) {
        json_t *steps = admin_key_history_json(history);
        cli_print_json(steps);
        json_decref(steps);
    } else {
        base_buffer text = {0};
        admin_key_history_table(history, &text);
        fputs(base_buffer_text(&text), stdout);
        base_buffer_free(&text);
    }
}

static bool run(const cli_call *call, base_error *err)
{
    char *table = NULL;
    admin_key_history history = {0};
    bool ok = cli_one_table(call, &table, err) &&
              cli_check_dates(call->options, table, BASE_DATE_NEVER, err) &&
              admin_key_history_read(&history, call->options, table, call->words, call->word_count,
                                     err) &&
              (history.steps.count ||
               BASE_FAIL(err, BASE_FAILED, "%s has no row with that key on any date from %s to %s",
                         table, base_date_format(history.first).text,
                         base_date_format(history.schema.date_files.date).text));
    if (ok) {
        print_history(call, &history);
    }
    admin_key_history_free(&history);
    free(table);
    return ok;
}

const cli_command cli_history = {
    .name = "history",
    .words = "KEY...",
    .summary = "Show every version of one key, and what changed.",
    .details =
        "Give a value for each column of the key, as words or with commas between them. Put -- "
        "before a\nnegative number. A * marks each value that differs from the version "
        "before.\n",
    .options = {{"table", "NAME", "the table"}, {"json", NULL, "print JSON, with values in full"}},
    .words_min = 1,
    .words_max = SCHEMA_KEY_COLUMNS_MAX,
    .needs = CONFIG_NEEDS_FOLDERS,
    .run = run,
};
