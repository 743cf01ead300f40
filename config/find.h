/* From a line of the settings to its row in the table. Pure. */
#ifndef CONFIG_FIND_H
#define CONFIG_FIND_H

#include "config/entries.h"
#include "config/known.h"

/* Finds the entry's setting, or fails naming the nearest. [kafka] has none: *setting is NULL. */
BASE_MUST_USE bool config_setting_find(const config_entry *entry, const config_setting **setting,
                                       base_error *err);

#endif
