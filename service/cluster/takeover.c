#include "service/cluster/takeover.h"

#include "admin/repair/restore.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "sink/folder.h"
#include "table/checkpoint.h"
#include "table/claim.h"
#include "table/report.h"
#include "table/runtime.h"

static bool restore(const consumer_options *options, const char *table, base_error *err)
{
    consumer_site site;
    consumer_repair repair = {0};
    base_log(BASE_LOG_INFO, "%s: there is no checkpoint, so it starts from the published files",
             table);
    consumer_site_init(&site, options, false);
    bool ok = consumer_restore(&repair, &site, table, err);
    consumer_repair_end(&repair);
    consumer_site_free(&site);
    /* Once it is open the table is held, and says what to do. */
    if (!ok && err->kind != BASE_UNAVAILABLE) {
        base_log(BASE_LOG_WARNING, "%s: %s", table, err->message);
        return true;
    }
    return ok;
}

static bool restore_if_published(const consumer_options *options, const char *table,
                                 const char *folder, base_error *err)
{
    json_t *facts = NULL;
    bool ok =
        (sink_read_document(folder, SINK_FACTS_NAME, &facts, err) || err->kind == BASE_FAILED) &&
        (!facts || restore(options, table, err));
    json_decref(facts);
    return ok;
}

/* A file of the checkpoint is also missed if a later owner has removed it. */
static bool fetch(const char *folder, const sink_claim *claim, const atomic_bool *cancelled,
                  bool *found, base_error *err)
{
    if (consumer_checkpoint_fetch(folder, cancelled, found, err)) {
        return true;
    }
    if (!state_is_damage(err) || !sink_claim_check(folder, claim, err)) {
        return false;
    }
    base_log(BASE_LOG_WARNING, "%s", err->message);
    return true;
}

bool consumer_take_over(const consumer_options *options, const char *table,
                        const atomic_bool *cancelled, sink_claim *claim, base_error *err)
{
    char *folder = consumer_output_path(options, table);
    char *local = consumer_table_path(options, table, "");
    bool found = false;
    bool ok =
        (!atomic_load(cancelled) || BASE_FAIL(err, BASE_NOT_YET, "stopped")) &&
        base_make_folder(local, 0777, err) && consumer_claim_take(options, folder, claim, err) &&
        fetch(folder, claim, cancelled, &found, err) && sink_claim_adopt(folder, claim, err) &&
        (found || restore_if_published(options, table, folder, err));
    free(local);
    free(folder);
    return ok;
}

static bool take_if_free(const consumer_options *options, const char *table, const char *folder,
                         const sink_claim *last, base_error *err)
{
    static const atomic_bool never;
    char *instance = consumer_instance_name(options), *holder;
    bool ok = sink_claim_find_holder(folder, last, &holder, err) &&
              (!*last->text || (holder && strcmp(holder, instance) == 0) ||
               BASE_FAIL(err, BASE_FAILED, "instance %.300s owns the table; run the command there",
                         holder ? holder : "unknown")) &&
              consumer_take_over(options, table, &never, &(sink_claim){0}, err);
    free(holder);
    free(instance);
    return ok;
}

bool consumer_check_owner(const consumer_options *options, const char *table, base_error *err)
{
    char *folder = consumer_output_path(options, table);
    sink_claim own = sink_claim_adopted(folder), last;
    bool ok = consumer_lease_acquire(options, err) && sink_claim_find_last(folder, &last, err) &&
              ((*own.text && strcmp(own.text, last.text) == 0) ||
               take_if_free(options, table, folder, &last, err));
    free(folder);
    return ok || BASE_FAIL_AT(err, "%s", table);
}

bool consumer_yield(const consumer_options *options, const char *table, const json_t *report,
                    base_error *err)
{
    char *folder = consumer_output_path(options, table);
    char *local = consumer_table_path(options, table, "");
    sink_claim own = sink_claim_adopted(folder);
    bool outdated = *own.text && strcmp(own.text, base_json_text(report, "claim")) < 0;
    bool ok = base_make_folder(local, 0777, err) &&
              (!outdated || consumer_checkpoint_forget(folder, err)) &&
              consumer_report_store(options, table, report, err);
    free(local);
    free(folder);
    return ok;
}
