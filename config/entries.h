/* The lines of the settings file and of -X, as they were written but with ${ENV} filled in. For the
 * main thread. */
#ifndef CONFIG_ENTRIES_H
#define CONFIG_ENTRIES_H

#include "base/memory.h"

typedef struct {
    char *section;  /* in lower case */
    char *instance; /* NAME of [table NAME] or [source NAME], or NULL */
    char *key, *value;
    char *place; /* such as zipchain.ini:12 */
} cli_entry;

/* Empty when zeroed. */
typedef BASE_ARRAY(cli_entry) cli_entries;

/* Every failure is BASE_USAGE. An override replaces the entry that it repeats. */
BASE_MUST_USE bool cli_entries_read(cli_entries *entries, const char *path, base_error *err);
BASE_MUST_USE bool cli_entries_override(cli_entries *entries, const char *assignment,
                                        base_error *err);
void cli_entries_free(cli_entries *entries);

#endif
