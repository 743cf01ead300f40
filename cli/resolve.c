#include "table/resolve.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/control.h"
#include "cli/tables.h"
#include "table/claim.h"

typedef struct {
    size_t ended, still_held, unanswered;
} counts;

static bool resolve_table(table_runtime *runtime, const char *table, state_choice choice,
                          counts *count, base_error *err)
{
    int table_lock;
    if (!cli_lock_table(runtime->options, table, &table_lock, err)) {
        return false;
    }
    state_hold before, after;
    bool ok = table_lease_acquire(runtime->options, err) &&
              table_resolve(runtime, table, choice, &before, &after, err);
    close(table_lock);
    if (!ok && err->kind == BASE_USAGE) {
        printf("%s: %s\n", table, err->message);
        count->unanswered++;
        return true;
    }
    if (ok && after.code) {
        printf("%s is still held (%s): %s\n", table, state_hold_names[after.code], after.message);
        count->still_held++;
    } else if (ok && before.code) {
        printf("%s: the hold %s is lifted\n", table, state_hold_names[before.code]);
        count->ended++;
    }
    return ok || BASE_FAIL_AT(err, "%s", table);
}

static bool parse_choice(const char *word, state_choice *choice, base_error *err)
{
    for (*choice = STATE_CHOICE_RETRY; *choice < STATE_CHOICE_COUNT; ++*choice) {
        if (strcmp(word, state_choice_names[*choice]) == 0) {
            return true;
        }
    }
    return BASE_FAIL(err, BASE_USAGE, "%s is none of retry, skip and full", word);
}

static bool run(const cli_call *call, base_error *err)
{
    const char *pattern;
    state_choice choice;
    base_strings tables = {0};
    counts count = {0};
    table_runtime runtime;
    table_runtime_init(&runtime, call->options, true);
    bool ok = cli_require(call, "table", &pattern, err) &&
              parse_choice(call->words[0], &choice, err) && cli_known_tables(call, &tables, err);
    BASE_EACH (table, &tables) {
        ok = ok && ((tables.count > 1 && !cli_may_be_held(call->options, *table)) ||
                    resolve_table(&runtime, *table, choice, &count, err));
    }
    table_runtime_free(&runtime);
    base_strings_free(&tables);
    if (ok && count.ended + count.still_held + count.unanswered == 0) {
        printf("%s: no hold to end\n", pattern);
    }
    if (ok && count.unanswered && count.ended + count.still_held == 0) {
        return BASE_FAIL(err, BASE_USAGE, "nothing was changed");
    }
    return ok && (count.still_held + count.unanswered == 0 ||
                  BASE_FAIL(err, BASE_HELD, "%zu table(s) still held",
                            count.still_held + count.unanswered));
}

const cli_command cli_resolve = {
    .name = "resolve",
    .words = "retry|skip|full",
    .summary = "End a table's hold.",
    .details = "The hold's message says which answers it takes. Publishing goes on in the running "
               "service,\n"
               "or with the next `zipchain run`.\n\n"
               "  retry   read the unreadable records again, with their schemas fetched anew\n"
               "  skip    go on without the records, changes or keys that are in doubt\n"
               "  full    close the keys that a later snapshot left unread\n",
    .options = {{"table", "NAME", "a table, or a pattern such as 'shop_*' or '^shop_'"}},
    .words_min = 1,
    .words_max = 1,
    .needs = CONFIG_NEEDS_FOLDERS | CONFIG_NEEDS_CALENDAR | CONFIG_NEEDS_SOURCE,
    .run = run,
};
