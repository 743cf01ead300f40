#include "state/chain/erased.h"

#include <sha2.h>

#include "base/json.h"
#include "base/map.h"

/* A stored hash starts with this many bytes of a fast hash, and goes on with SHA-256. They rule out
 * most keys cheaply, and are too few to identify one. */
enum {
    QUICK_BYTES = 2
};

static state_key_hash hash_quickly(const state_erased *erased, base_bytes key)
{
    state_key_hash hash = {0};
    uint64_t seed;
    memcpy(&seed, erased->salt, sizeof seed);
    memcpy(hash.bytes, &(uint64_t){base_hash(key, seed)}, QUICK_BYTES);
    return hash;
}

static void complete(const state_erased *erased, base_bytes key, state_key_hash *hash)
{
    SHA2_CTX sha;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256Init(&sha);
    SHA256Update(&sha, erased->salt, sizeof erased->salt);
    SHA256Update(&sha, key.data, key.size);
    SHA256Final(digest, &sha);
    memcpy(hash->bytes + QUICK_BYTES, digest, sizeof hash->bytes - QUICK_BYTES);
}

/* Sets *place to where the hash is or belongs, and tells whether the hash there matches in its
 * first `size` bytes. */
static bool locate(const state_erased *erased, const state_key_hash *hash, size_t size,
                   size_t *place)
{
    size_t low = 0, high = erased->hashes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (memcmp(&erased->hashes.items[middle], hash, sizeof *hash) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *place = low;
    return low < erased->hashes.count && memcmp(&erased->hashes.items[low], hash, size) == 0;
}

void state_erased_add(state_erased *erased, base_bytes key)
{
    size_t place;
    state_key_hash hash = hash_quickly(erased, key);
    complete(erased, key, &hash);
    if (!locate(erased, &hash, sizeof hash, &place)) {
        BASE_PUSH(&erased->hashes, hash);
        state_key_hash *at = &erased->hashes.items[place];
        memmove(at + 1, at, (erased->hashes.count - 1 - place) * sizeof hash);
        *at = hash;
    }
}

bool state_erased_search(const state_erased *erased, base_bytes key)
{
    size_t place;
    state_key_hash hash = hash_quickly(erased, key);
    if (!locate(erased, &hash, QUICK_BYTES, &place)) {
        return false;
    }
    complete(erased, key, &hash);
    return locate(erased, &hash, sizeof hash, &place);
}

json_t *state_erased_save(const state_erased *erased)
{
    base_bytes hashes = {(const uint8_t *)erased->hashes.items,
                         erased->hashes.count * sizeof(state_key_hash)};
    return json_pack("{so so}", "salt",
                     base_json_of_hex((base_bytes){erased->salt, sizeof erased->salt}), "hashes",
                     base_json_of_hex(hashes));
}

bool state_erased_load(const json_t *saved, state_erased *erased)
{
    base_buffer bytes = {0};
    bool ok = base_json_read_hex(json_object_get(saved, "salt"), &bytes) &&
              base_json_read_hex(json_object_get(saved, "hashes"), &bytes);
    base_reader rest = base_reader_of(base_buffer_bytes(&bytes));
    base_read_into(&rest, erased->salt, sizeof erased->salt);
    while (base_reader_left(&rest)) {
        base_read_into(&rest, BASE_PUSH(&erased->hashes, {0}), sizeof(state_key_hash));
    }
    base_buffer_free(&bytes);
    return ok && !rest.failed;
}
