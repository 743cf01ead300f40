/* The revisions of dates that are committed, and whose publication is not finished. Pure. */
#ifndef STATE_PENDING_H
#define STATE_PENDING_H

#include <jansson.h>

#include "base/date.h"
#include "base/memory.h"

typedef struct {
    base_date date;
    uint32_t revision;
    int64_t closed, opened; /* rows */
    bool only_trail;        /* the published revision stays; only its trail is replaced */
    bool in_place;          /* the files are published; only the on_publish hook is left */
} state_publication;

/* Oldest first. */
typedef BASE_ARRAY(state_publication) state_pending;

/* Keeps the order of the others. */
void state_pending_remove(state_pending *pending, size_t index);

/* The caller owns the result. */
json_t *state_pending_save(const state_pending *pending);
/* Appends. Accepts NULL. */
void state_pending_load(const json_t *saved, state_pending *pending);

#endif
