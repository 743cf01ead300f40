#include "state/lookahead.h"

#define ERRAND_KEYS 1024
#define FOUND_BYTES_MAX (2 * BASE_MIB)

static bool seek_heads(void *context, base_error *err)
{
    state_errand *errand = context;
    errand->found.size = 0;
    while (base_reader_left(&errand->unsought) && errand->found.size < FOUND_BYTES_MAX) {
        base_bytes key = base_read_sized(&errand->unsought);
        if (!state_merge_find(&errand->heads, key, err)) {
            return false;
        }
        base_buffer_entry(&errand->found, key, state_merge_first_hit(&errand->heads));
    }
    return true;
}

static bool send_out(state_lookahead *ahead, state_errand *errand, base_error *err)
{
    errand->keys.size = 0;
    for (size_t i = 0; i < ERRAND_KEYS && errand->keys.size < FOUND_BYTES_MAX; i++) {
        base_bytes key;
        if (!state_merge_next(&ahead->keys, &key, err)) {
            return false;
        }
        if (ahead->keys.hits.count) {
            base_buffer_sized(&errand->keys, key);
        }
    }
    errand->unsought = base_reader_of(base_buffer_bytes(&errand->keys));
    base_aide_start(&errand->aide, seek_heads, errand);
    return true;
}

static bool collect(state_lookahead *ahead, base_error *err)
{
    state_errand *errand = &ahead->errands[ahead->turn];
    bool ok = base_aide_wait(&errand->aide, err);
    ahead->found = base_reader_of(base_buffer_bytes(&errand->found));
    return ok;
}

bool state_lookahead_start(state_lookahead *ahead, base_error *err)
{
    for (size_t i = 0; i < BASE_COUNT(ahead->errands); i++) {
        if (!send_out(ahead, &ahead->errands[i], err)) {
            return false;
        }
    }
    return collect(ahead, err);
}

/* An errand that came back early, with large heads, must finish before the next one's turn. */
static bool refill(state_lookahead *ahead, base_error *err)
{
    state_errand *errand = &ahead->errands[ahead->turn];
    if (base_reader_left(&errand->unsought)) {
        base_aide_start(&errand->aide, seek_heads, errand);
        return collect(ahead, err);
    }
    ahead->turn = (ahead->turn + 1) % BASE_COUNT(ahead->errands);
    return send_out(ahead, errand, err) && collect(ahead, err);
}

bool state_lookahead_find(state_lookahead *ahead, base_bytes key, base_bytes *head, base_error *err)
{
    for (bool found = false; !found;) {
        if (base_reader_left(&ahead->found) == 0 && !refill(ahead, err)) {
            return false;
        }
        BASE_ASSERT(base_reader_left(&ahead->found));
        found = base_bytes_equal(base_read_sized(&ahead->found), key);
        *head = base_read_sized(&ahead->found);
    }
    return true;
}

void state_lookahead_free(state_lookahead *ahead)
{
    for (size_t i = 0; i < BASE_COUNT(ahead->errands); i++) {
        state_errand *errand = &ahead->errands[i];
        base_aide_free(&errand->aide);
        state_merge_free(&errand->heads);
        base_buffer_free(&errand->keys);
        base_buffer_free(&errand->found);
    }
    state_merge_free(&ahead->keys);
}
