/* The entries of the settings file and of -X options, as they were written but with ${ENV} filled
 * in. For the main thread. */
#ifndef CONFIG_ENTRIES_H
#define CONFIG_ENTRIES_H

#include "base/memory.h"

typedef struct {
    char *section;  /* in lower case */
    char *instance; /* NAME of [table NAME] or [source NAME], or NULL */
    char *key, *value;
    char *place; /* such as zipchain.ini:12 */
} config_entry;

/* Empty when zeroed. */
typedef BASE_ARRAY(config_entry) config_entries;

/* Every failure is BASE_USAGE. An override replaces the entry that it repeats. */
BASE_MUST_USE bool config_entries_read(config_entries *entries, const char *path, base_error *err);
BASE_MUST_USE bool config_entries_override(config_entries *entries, const char *assignment,
                                           base_error *err);
void config_entries_free(config_entries *entries);

#endif
