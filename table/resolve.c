#include "table/resolve.h"

#include "state/late.h"
#include "table/rejects.h"
#include "table/report.h"

static void skip_gaps(consumer_table *table)
{
    state_timeline timeline;
    consumer_table_timeline(table, &timeline, &(bool){false});
    BASE_EACH (gap, &table->intake.roster.gaps) {
        gap->skipped |= state_gap_healed(&timeline, gap) == BASE_DATE_NEVER;
    }
    state_timeline_free(&timeline);
}

static bool start_over(consumer_table *table, base_error *err)
{
    consumer_site *site = table->site;
    const char *name = table->output.table;
    consumer_table_close(table);
    return consumer_replace_state(site->options, name, NULL, err) &&
           consumer_table_open(table, site, name, err);
}

static bool retry(consumer_table *table, const state_hold *hold, base_error *err)
{
    if (table->barrier.code == STATE_HOLD_SETTINGS && table->ledger.last == BASE_DATE_ALWAYS) {
        return start_over(table, err);
    }
    return hold->code != STATE_HOLD_UNREADABLE ||
           consumer_rejects_retry(&table->intake, &table->ledger, consumer_intake_add, err);
}

/* The answer is for all that has been read, or a backlog would need one for each date. */
static base_date newest_date(const consumer_table *table, const state_hold *hold)
{
    base_date newest = hold->date;
    BASE_EACH (partition, &table->intake.partitions) {
        newest = BASE_MAX(newest, (*partition)->newest);
    }
    return newest;
}

static bool apply(consumer_table *table, const state_hold *hold, state_choice choice,
                  base_error *err)
{
    bool skip = choice == STATE_CHOICE_SKIP;
    if (choice == STATE_CHOICE_RETRY) {
        return retry(table, hold, err);
    }
    if (skip && hold->code == STATE_HOLD_TOO_LATE) {
        return state_late_settle(&table->ledger, &table->options.state, true, err);
    }
    if (skip && hold->code == STATE_HOLD_UNREADABLE) {
        return consumer_rejects_skip(&table->intake, &table->ledger, err);
    }
    if (skip && hold->code == STATE_HOLD_GAP) {
        skip_gaps(table);
    } else if (skip && hold->code == STATE_HOLD_RENAME &&
               hold->date == consumer_table_suspect_from(table)) {
        consumer_exclusions_clear(&table->intake.exclusions);
    } else if (hold->code == STATE_HOLD_RESNAPSHOT || (skip && hold->code == STATE_HOLD_RENAME)) {
        BASE_PUSH(&table->ledger.decisions, {hold->code, hold->date, hold->date, choice});
    } else if (skip && state_is_check(hold->code)) {
        BASE_PUSH(&table->ledger.decisions,
                  {hold->code, hold->date, newest_date(table, hold), choice});
    } else {
        return BASE_FAIL(err, BASE_USAGE, "%s does not end the hold %s: %.900s",
                         state_choice_names[choice], state_hold_names[hold->code], hold->message);
    }
    return true;
}

bool consumer_conclude(consumer_table *table, state_hold *hold, base_error *err)
{
    if (!consumer_table_save(table, err)) {
        return false;
    }
    consumer_table_find_hold(table, hold);
    json_t *report = consumer_report_of(table, hold);
    bool ok = consumer_report_store(table->site->options, table->output.table, report, err);
    json_decref(report);
    return ok;
}

static bool resolve_open(consumer_table *table, state_choice choice, state_hold *before,
                         state_hold *after, base_error *err)
{
    consumer_table_find_hold(table, before);
    *after = *before;
    if (!before->code) {
        return true;
    }
    if (!apply(table, before, choice, err)) {
        return false;
    }
    table->ledger.hold = (state_hold){0};
    return consumer_conclude(table, after, err);
}

bool consumer_resolve(consumer_site *site, const char *name, state_choice choice,
                      state_hold *before, state_hold *after, base_error *err)
{
    consumer_table table;
    bool ok = consumer_table_open(&table, site, name, err) &&
              resolve_open(&table, choice, before, after, err);
    consumer_table_close(&table);
    return ok;
}
