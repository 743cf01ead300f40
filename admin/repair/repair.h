/* What replay, import, restore and erase share. A repair is rehearsed on a table that the caller
 * has borrowed: dates are staged and runs are written, but nothing counts until one last commit.
 * So a failure or a kill before it changes nothing. Confined to one thread. */
#ifndef ADMIN_REPAIR_REPAIR_H
#define ADMIN_REPAIR_REPAIR_H

#include "admin/repair/revision_diff.h"
#include "table/table.h"

/* Beside the table's database, until it takes its place. */
#define CONSUMER_NEW_DATABASE "db.new"

typedef struct {
    consumer_table table;
    consumer_site *site;
    const char *name;
    bool anew;    /* its database is new, and is to replace the table's */
    bool unknown; /* the state had no such table before */
    bool performed;
    size_t old_marks;
    base_date only; /* the one date whose files are written; BASE_DATE_NEVER for all */

    /* The outcome. */
    consumer_effects effects;
    state_hold hold;
} consumer_repair;

/* Borrows the site and the name. A table whose state cannot be used is BASE_HELD, unless it
 * is damaged. End the repair also after a failure. */
BASE_MUST_USE bool consumer_repair_begin(consumer_repair *repair, consumer_site *site,
                                         const char *name, base_error *err);
/* After consumer_repair_begin has failed: if the state is damaged or lost, starts over from the
 * published facts and the last date's offsets. The dates must then be thawed. Any other failure
 * stands. */
BASE_MUST_USE bool consumer_repair_begin_anew(consumer_repair *repair, base_error *err);

/* Moves each partition back to where the changes after a published date begin. */
BASE_MUST_USE bool consumer_repair_rewind(consumer_repair *repair, base_date date, base_error *err);

/* Restates, then closes the dates up to `until`. */
BASE_MUST_USE bool consumer_repair_publish(consumer_repair *repair, base_date until,
                                           base_error *err);

/* Adds an effect for each date that has been staged, with only its date and its revision. */
void consumer_repair_list_staged(consumer_repair *repair);
/* Likewise, and counts their rows. */
BASE_MUST_USE bool consumer_repair_tally(consumer_repair *repair, base_error *err);
/* Tallies, commits, puts the dates in place, runs on_publish, and finds any hold. */
BASE_MUST_USE bool consumer_repair_perform(consumer_repair *repair, base_error *err);

void consumer_repair_end(consumer_repair *repair);

#endif
