/* Looks up an entry of the settings file in the table of known settings (config/known.h). Pure. */
#ifndef CONFIG_FIND_H
#define CONFIG_FIND_H

#include "config/entries.h"
#include "config/known.h"

/* Finds the entry's setting, or fails and suggests the closest name. A [kafka] entry is checked by
 * librdkafka instead, and *setting is NULL. */
BASE_MUST_USE bool config_setting_find(const config_entry *entry, const config_setting **setting,
                                       base_error *err);

#endif
