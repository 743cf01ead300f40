#include "admin/repair/erase.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/repair.h"
#include "cli/tables.h"

static bool erase(void *context, admin_repair *repair, table_runtime *runtime, const char *table,
                  base_error *err)
{
    const cli_call *call = context;
    uint64_t keyless;
    if (!admin_erase(repair, runtime, table, call->words, call->word_count, &keyless, err)) {
        return false;
    }
    cli_print_effects(repair);
    printf("%s: erased; changes to these keys are ignored from now on\n", table);
    if (keyless) {
        printf("%s: %" PRIu64 " unreadable record(s) stay, since their keys cannot be read either; "
               "`zipchain resolve --table %s skip` drops them\n",
               table, keyless, table);
    }
    /* The erasure succeeded even if the table is held, so the command must not fail. */
    repair->hold.code = STATE_HOLD_NONE;
    return true;
}

static bool run(const cli_call *call, base_error *err)
{
    char *table;
    base_strings known = {0};
    bool ok = cli_one_table(call, &table, err) && cli_published_tables(call, &known, err) &&
              cli_repair_each(call->options, &known, CLI_READ_WRITE, erase, (void *)call, err);
    base_strings_free(&known);
    free(table);
    return ok;
}

const cli_command cli_erase = {
    .name = "erase",
    .words = "KEY...",
    .summary = "Remove keys from every file and from the state, for good.",
    .details =
        "A key of several columns is their values with commas between. Neither new changes nor\n"
        "replay, import or restore bring an erased key back. This cannot be undone.\n",
    .options = {{"table", "NAME", "the table"}},
    .words_min = 1,
    .words_max = SIZE_MAX,
    .needs = CONFIG_NEEDS_FOLDERS | CONFIG_NEEDS_CALENDAR | CONFIG_NEEDS_SOURCE,
    .run = run,
};
