/* Computes published dates again, and publishes those that differ or are damaged. The caller has
 * the table on loan. Confined to the site's thread. */
#ifndef ADMIN_REPAIR_REPLAY_H
#define ADMIN_REPAIR_REPLAY_H

#include "admin/repair/repair.h"

typedef struct {
    base_date date;
    bool from_state;
    const char *aside; /* an output folder for that date alone, instead of the table's; or NULL */
} consumer_replay_options;

/* Begins the repair. A date that is not published yet is BASE_NOT_YET, unless it goes aside. */
BASE_MUST_USE bool consumer_replay(consumer_repair *repair, consumer_site *site, const char *table,
                                   const consumer_replay_options *options, base_error *err);

#endif
