#include "admin/repair/replay.h"

#include "admin/repair/ddl_replay.h"
#include "admin/repair/kafka_replay.h"
#include "admin/repair/rebuild_state.h"
#include "sink/folder.h"
#include "storage/put.h"

/* Imports are not in the topics, so their dates come back from the files too. */
static bool reach_back(consumer_repair *repair, base_date date, base_error *err)
{
    consumer_table *table = &repair->table;
    const state_ledger *ledger = &table->ledger;
    base_date reach = state_ledger_reach(ledger), frozen = BASE_MIN(reach - 1, ledger->last);
    base_date through = BASE_MIN(frozen, BASE_MAX(date - 1, table->intake.roster.last_import));
    if (date >= reach) {
        table->intake.roster.horizon = BASE_MIN(table->intake.roster.horizon, date);
        return true;
    }
    return ledger->last == BASE_DATE_ALWAYS || consumer_thaw(repair, through, date, err);
}

static bool read_again(consumer_repair *repair, base_date date, base_error *err)
{
    consumer_reread reread = {repair, BASE_MIN(date, repair->table.ledger.last + 1)};
    bool ok = consumer_reread_prepare(&reread, err) && reach_back(repair, reread.date, err) &&
              consumer_reread_run(&reread, err) && consumer_reread_ddl(&repair->table, err);
    consumer_reread_free(&reread);
    return ok;
}

static bool check_reach(const consumer_repair *repair, base_date date, base_error *err)
{
    base_date reach = state_ledger_reach(&repair->table.ledger);
    return date >= reach || repair->table.ledger.last == BASE_DATE_ALWAYS ||
           BASE_FAIL(err, BASE_FAILED,
                     "the state has the changes only from %s on (calendar.restate); without "
                     "--from-state, %s is read from the topics",
                     base_date_format(reach).text, base_date_format(date).text);
}

/* No shape is zero, so each of these dates is folded whole and compared with its files. */
static void doubt_dates(state_ledger *ledger, base_date from, base_date through)
{
    BASE_EACH (date, &ledger->dates) {
        date->shape = date->date >= from && date->date <= through ? 0 : date->shape;
    }
}

static bool publish_aside(consumer_repair *repair, const consumer_replay_options *options,
                          base_error *err)
{
    consumer_table *table = &repair->table;
    free(table->output.folder);
    char *folder = table->output.folder = base_format("%s/%s", options->aside, repair->name);
    if (!consumer_repair_publish(repair, options->date, err)) {
        return false;
    }
    bool ok = true;
    consumer_repair_list_staged(repair);
    BASE_EACH (effect, &repair->effects) {
        ok = ok && sink_publish(folder, effect->date, effect->revision, err);
    }
    return ok && sink_store_tidy(folder, err) &&
           ((options->date >= table->ledger.first && options->date <= table->ledger.last) ||
            BASE_FAIL(err, BASE_NOT_YET, "it has no changes up to %s",
                      base_date_format(options->date).text));
}

bool consumer_replay(consumer_repair *repair, consumer_site *site, const char *name,
                     const consumer_replay_options *options, base_error *err)
{
    consumer_table *table = &repair->table;
    if (!consumer_repair_begin(repair, site, name, err) &&
        (options->from_state || !consumer_repair_begin_anew(repair, err))) {
        return false;
    }
    base_date last = table->ledger.last, date = options->date;
    if (!options->aside && date > last) {
        return BASE_FAIL(err, BASE_NOT_YET,
                         "%s is not published yet; `zipchain run --until %s` publishes it",
                         base_date_format(date).text, base_date_format(date).text);
    }
    if (last != BASE_DATE_ALWAYS) {
        date = BASE_MAX(date, table->ledger.first);
    }
    repair->only = options->aside ? options->date : BASE_DATE_NEVER;
    if (options->from_state ? !check_reach(repair, date, err) : !read_again(repair, date, err)) {
        return false;
    }
    doubt_dates(&table->ledger, date, options->aside ? date : last);
    return options->aside
               ? publish_aside(repair, options, err)
               : consumer_repair_publish(repair, last, err) && consumer_repair_perform(repair, err);
}
