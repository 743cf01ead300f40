/* The keys that were erased, as salted hashes: enough to recognise a key, but not to list the keys.
 * Pure. */
#ifndef STATE_CHAIN_ERASED_H
#define STATE_CHAIN_ERASED_H

#include <jansson.h>

#include "base/buffer.h"

typedef struct {
    uint8_t bytes[16];
} state_key_hash;

/* Empty when zeroed. Set a random salt before the first key is added. */
typedef struct {
    uint8_t salt[16];
    BASE_ARRAY(state_key_hash) hashes; /* sorted */
} state_erased;

void state_erased_add(state_erased *erased, base_bytes key);
bool state_erased_search(const state_erased *erased, base_bytes key);

static inline bool state_is_erased(const state_erased *erased, base_bytes key)
{
    return erased->hashes.count && state_erased_search(erased, key);
}

json_t *state_erased_save(const state_erased *erased);
/* Fills an empty list, whose hashes must be freed also after a failure. */
BASE_MUST_USE bool state_erased_load(const json_t *saved, state_erased *erased);

#endif
