#include "table/facts.h"

#include "base/json.h"
#include "base/json_checksum.h"
#include "sink/folder.h"
#include "sink/trail.h"
#include "state/chain/catalog_columns.h"

enum {
    FACTS_FORMAT = 2
};

static const char *const kept_notes[] = {"settings", "columns", "serial"};

bool consumer_facts_read(const char *folder, json_t **out, base_error *err)
{
    if (!sink_read_document(folder, SINK_FACTS_NAME, out, err)) {
        return false;
    }
    bool newer = base_json_integer(*out, "format") > FACTS_FORMAT;
    if (!*out || (!newer && base_is_sealed(*out))) {
        return true;
    }
    json_decref(*out);
    *out = NULL;
    return newer ? BASE_FAIL(err, BASE_INVALID, "%s/%s has a newer format: use a newer zipchain",
                             folder, SINK_FACTS_NAME)
                 : BASE_FAIL(err, BASE_FAILED, "%s/%s is damaged: copy it back from a backup",
                             folder, SINK_FACTS_NAME);
}

static void copy_notes(const json_t *from, json_t *to)
{
    for (size_t i = 0; i < BASE_COUNT(kept_notes); i++) {
        json_t *note = json_object_get(from, kept_notes[i]);
        if (note) {
            json_object_set(to, kept_notes[i], note);
        }
    }
}

bool consumer_facts_adopt(const char *folder, state_ledger *ledger, base_error *err)
{
    json_t *facts;
    bool ok = consumer_facts_read(folder, &facts, err) &&
              ((facts && state_ledger_load_facts(facts, ledger)) ||
               BASE_FAIL(err, BASE_FAILED,
                         "%s/%s is %s. Copy it back together with the dates; or, to build the "
                         "chain anew from the topics, move that folder away",
                         folder, SINK_FACTS_NAME, facts ? "damaged" : "missing"));
    ledger->first = base_json_date(facts, "first", BASE_DATE_NEVER);
    copy_notes(facts, ledger->notes);
    json_decref(facts);
    return ok;
}

static json_t *facts_of(const state_ledger *ledger)
{
    json_t *facts = state_ledger_save_facts(ledger);
    json_object_set_new(facts, "format", json_integer(FACTS_FORMAT));
    json_object_set_new(facts, "first", base_json_of_date(ledger->first));
    /* It moves every day, and follows from the last date. */
    json_object_set_new(json_object_get(facts, "roster"), "horizon",
                        json_integer(BASE_DATE_ALWAYS));
    /* So do the latest watermarks, which only matter to changes that are late. */
    json_object_set_new(json_object_get(facts, "roster"), "columns",
                        state_roster_save_columns(&ledger->roster, BASE_DATE_NEVER));
    copy_notes(ledger->notes, facts);
    base_seal(facts);
    return facts;
}

bool consumer_facts_revise(const char *folder, state_ledger *ledger, json_t **out, base_error *err)
{
    json_t *stored;
    *out = NULL;
    if (ledger->last == BASE_DATE_ALWAYS && ledger->erased.hashes.count == 0) {
        return true;
    }
    /* Damaged facts are written anew. */
    if (!consumer_facts_read(folder, &stored, err) && err->kind != BASE_FAILED) {
        return false;
    }
    json_t *current = facts_of(ledger);
    bool same = json_equal(current, stored);
    json_decref(current);
    json_decref(stored);
    if (same) {
        return true;
    }
    json_object_set_new(ledger->notes, "serial",
                        json_integer(base_json_integer(ledger->notes, "serial") + 1));
    *out = facts_of(ledger);
    return state_ledger_commit(ledger, err);
}
