/* Removes keys from a table's files and state, and keeps them from coming back. The caller has the
 * table on loan. Confined to the site's thread. */
#ifndef ADMIN_REPAIR_ERASE_H
#define ADMIN_REPAIR_ERASE_H

#include "admin/repair/repair.h"

/* Begins the repair. The keys are as a person types them: see schema/key_words.h. `keyless` counts
 * the unreadable records that stay because their keys cannot be read either. */
BASE_MUST_USE bool consumer_erase(consumer_repair *repair, consumer_site *site, const char *table,
                                  char *const *words, size_t word_count, uint64_t *keyless,
                                  base_error *err);

#endif
