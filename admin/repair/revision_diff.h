/* How a staged revision of a date differs from the published one. Any thread may call it. */
#ifndef ADMIN_REPAIR_REVISION_DIFF_H
#define ADMIN_REPAIR_REVISION_DIFF_H

#include "base/date.h"

typedef struct {
    base_date date;
    uint32_t revision;
    enum {
        CONSUMER_ADDED,
        CONSUMER_REVISED,
        CONSUMER_MENDED, /* the published files were damaged */
    } kind;
    uint64_t closed, opened;
    uint64_t changed; /* if it is revised: rows that came, went or have other values */
} consumer_effect;

typedef BASE_ARRAY(consumer_effect) consumer_effects;

/* `folder` is the table's. Set the effect's date and revision first. */
BASE_MUST_USE bool consumer_tally(const char *folder, consumer_effect *effect, base_error *err);

#endif
