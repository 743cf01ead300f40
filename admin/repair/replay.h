/* Computes published dates again, and publishes those that differ or are damaged. The caller has
 * locked the table. Confined to the runtime's thread. */
#ifndef ADMIN_REPAIR_REPLAY_H
#define ADMIN_REPAIR_REPLAY_H

#include "admin/repair/repair.h"

typedef struct {
    base_date date;
    bool from_state;
    const char *aside; /* an output folder to write that date alone to; or NULL */
} admin_replay_options;

/* Begins the repair. A date that is not published yet is BASE_NOT_YET, unless `aside` is set. */
BASE_MUST_USE bool admin_replay(admin_repair *repair, table_runtime *runtime, const char *table,
                                const admin_replay_options *options, base_error *err);

#endif
