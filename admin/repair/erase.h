/* Removes keys from a table's files and state, and keeps them from coming back. The caller has
 * locked the table. Confined to the runtime's thread. */
#ifndef ADMIN_REPAIR_ERASE_H
#define ADMIN_REPAIR_ERASE_H

#include "admin/repair/repair.h"

/* Begins the repair. The keys are as a person types them: see schema/key_words.h. `keyless` counts
 * the unreadable records that stay because their keys cannot be read either. */
BASE_MUST_USE bool admin_erase(admin_repair *repair, table_runtime *runtime, const char *table,
                               char *const *words, size_t word_count, uint64_t *keyless,
                               base_error *err);

#endif
