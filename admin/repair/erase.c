#include "admin/repair/erase.h"

#include <sys/random.h>

#include "admin/inspect/verify.h"
#include "admin/repair/rebuild_state.h"
#include "base/file.h"
#include "schema/key_words.h"
#include "state/journal.h"
#include "table/rejects.h"

/* A key column that has become a string takes any word. */
static void find_key_types(const consumer_table *table, schema_type *types)
{
    const state_roster *roster = &table->ledger.roster;
    for (size_t i = 0; i < roster->key.names.count; i++) {
        char *name = schema_output_name(table->options.state.renames, roster->key.names.items[i]);
        types[i] = roster->key.types[i];
        schema_type_setting_of(&table->options.state.types, name, roster->key.names.items[i],
                               &types[i]);
        free(name);
    }
}

static bool list_keys(consumer_table *table, char *const *words, size_t count, base_error *err)
{
    const schema_key *key = &table->ledger.roster.key;
    state_erased *erased = &table->ledger.erased;
    schema_type types[SCHEMA_KEY_COLUMNS_MAX];
    schema_keys keys = {0};
    if (key->names.count == 0) {
        return BASE_FAIL(err, BASE_FAILED, "its key is not known, since it has had no rows yet");
    }
    if (erased->hashes.count == 0 && getentropy(erased->salt, sizeof erased->salt) != 0) {
        return BASE_FAIL_ERRNO(err, "cannot make a salt");
    }
    find_key_types(table, types);
    bool ok = schema_key_of_words(key, types, words, count, &keys, err);
    BASE_EACH (encoded, &keys) {
        state_erased_add(erased, base_buffer_bytes(encoded));
    }
    schema_keys_free(&keys);
    return ok;
}

/* A row that moved away from an erased key names it too. */
static bool drop_erased(void *erased, base_bytes key, state_changes *changes, base_error *err)
{
    (void)err;
    changes->count = state_is_erased(erased, key) ? 0 : changes->count;
    BASE_EACH (change, changes) {
        if (change->old_key.size && state_is_erased(erased, change->old_key)) {
            change->old_key.size = 0;
        }
    }
    return true;
}

/* A command that was killed may have left rows there. */
static bool remove_leftovers(const consumer_options *options, const char *table, base_error *err)
{
    char *paths[] = {consumer_table_path(options, table, CONSUMER_NEW_DATABASE),
                     consumer_table_path(options, table, "db.old"),
                     consumer_verify_scratch(options, table)};
    bool ok = true;
    for (size_t i = 0; i < BASE_COUNT(paths); i++) {
        ok = ok && base_remove_tree(paths[i], err);
        free(paths[i]);
    }
    return ok;
}

bool consumer_erase(consumer_repair *repair, consumer_site *site, const char *name,
                    char *const *words, size_t word_count, uint64_t *keyless, base_error *err)
{
    consumer_table *table = &repair->table;
    state_ledger *ledger = &table->ledger;
    return consumer_repair_begin(repair, site, name, err) &&
           list_keys(table, words, word_count, err) &&
           (ledger->last == BASE_DATE_ALWAYS ||
            consumer_thaw(repair, ledger->last, table->intake.roster.horizon, err)) &&
           remove_leftovers(site->options, name, err) &&
           state_journal_edit(ledger, STATE_TOO_LATE, BASE_DATE_NEVER,
                              (state_editor){drop_erased, &ledger->erased}, err) &&
           consumer_rejects_erase(&table->intake, ledger, keyless, err) &&
           consumer_repair_perform(repair, err);
}
