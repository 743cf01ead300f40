/* A table's facts, which are most of the state's document too, and the rules drawn from them. */
#include "sink/trail.h"
#include "state/chain/catalog_json.h"
#include "state/chain/output_schema.h"
#include "table/facts.h"
#include "tests/fuzz/support.h"

static void draw_rules(const state_ledger *ledger)
{
    enum {
        FIRST = 20149, /* the seeds' dates lie between these */
        LAST = 20156
    };
    const state_options options = {"table", .renames = &(schema_column_settings){0},
                                   .origin_column = "origin", .first_date = BASE_DATE_ALWAYS};
    state_timeline timeline;
    state_timeline_init(&timeline, &ledger->roster, &options);
    state_open_gap(&timeline);
    for (base_date date = FIRST; date <= LAST; date += 2) {
        state_day day;
        state_catalog catalog;
        state_day_init(&day, &timeline, &ledger->decisions, ledger->tagged_since, date);
        (void)!state_catalog_init(&catalog, &day, &(base_error){0});
        state_catalog_free(&catalog);
        state_day_free(&day);
    }
    state_timeline_free(&timeline);
}

void fuzz(base_reader input)
{
    fuzz_write("table/" SINK_FACTS_NAME, fuzz_part(&input));
    state_ledger ledger;
    state_ledger_init(&ledger);
    if (consumer_facts_adopt("table", &ledger, &(base_error){0})) {
        state_roster copy;
        state_roster_copy(&ledger.roster, &copy);
        state_roster_free(&copy);
        state_is_erased(&ledger.erased, base_bytes_of("key"));
        draw_rules(&ledger);
    }
    state_ledger_close(&ledger);
}
