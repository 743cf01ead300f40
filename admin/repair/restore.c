#include "admin/repair/restore.h"

#include "admin/inspect/verify.h"
#include "admin/repair/rebuild_state.h"

/* A state that can be read may still be that of other files. */
static bool check_agreement(consumer_repair *repair, base_error *err)
{
    consumer_findings findings;
    repair->hold = repair->table.last_job.missing;
    consumer_table_close(&repair->table);
    bool ok = consumer_verify(repair->site, repair->name, &findings, err);
    BASE_EACH (finding, &findings.list) {
        ok = ok && (finding->remedy != CONSUMER_RESTORE ||
                    STATE_HOLD(err, STATE_HOLD_UNKNOWN_OUTPUT, "%s", finding->text));
    }
    consumer_findings_free(&findings);
    return ok;
}

bool consumer_restore(consumer_repair *repair, consumer_site *site, const char *name,
                      base_error *err)
{
    consumer_table *table = &repair->table;
    if (consumer_repair_begin(repair, site, name, err) && state_ledger_check(&table->ledger, err) &&
        check_agreement(repair, err)) {
        return true;
    }
    if (!consumer_repair_begin_anew(repair, err)) {
        return false;
    }
    base_date last = table->ledger.last;
    return (last == BASE_DATE_ALWAYS ||
            consumer_thaw(repair, last, last - site->options->restate_days, err)) &&
           consumer_repair_perform(repair, err);
}
