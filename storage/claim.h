/* The right to write to one table's folder, which every writer needs.
 *
 *     FOLDER/.cluster/claims/CLAIM    names the instance; the last in order of name counts
 *     FOLDER/.cluster/desks/CLAIM/    what its holder is about to put in place
 *     STATE/NAME/claim                the one that this state writes under
 *
 * A write takes three steps: leave something in the store that others can revoke, check that the
 * claim is still the last, and commit that thing in one step of the store's. A new holder stores
 * its claim, revokes all that it finds, and only then reads. So wherever an earlier holder pauses,
 * its write fails the check, or is revoked, or is over before the new holder reads.
 *
 * A single instance on a local disk stages its files beside their place, and only checks the claim:
 * its lease is a lock, which it keeps however long it pauses.
 *
 * Any thread may call, but one at a time for a folder. */
#ifndef STORAGE_CLAIM_H
#define STORAGE_CLAIM_H

#include <stdint.h>

#include "base/error.h"
#include "storage/driver.h"

#define STORAGE_CLUSTER_NAME ".cluster"

/* Ends every earlier claim. */
BASE_MUST_USE bool storage_claim_take(const char *folder, const char *instance, uint32_t state_id,
                                      storage_claim *claim, base_error *err);
/* From now on this state's processes write to the folder under that claim. */
BASE_MUST_USE bool storage_claim_adopt(const char *folder, const storage_claim *claim,
                                       base_error *err);
/* The one that was last adopted. Sends no request. */
storage_claim storage_claim_adopted(const char *folder);
/* Whether this state adopted that claim, and is not a copy of the one that did. */
bool storage_claim_is_own(const char *folder, const storage_claim *claim, uint32_t state_id);

BASE_MUST_USE bool storage_claim_find_last(const char *folder, storage_claim *claim,
                                           base_error *err);
/* The caller owns *instance, which is NULL if there is no such claim, or on failure. */
BASE_MUST_USE bool storage_claim_find_holder(const char *folder, const storage_claim *claim,
                                             char **instance, base_error *err);
/* Fails with BASE_INVALID unless it is the last, naming the instance that has the folder instead.
 */
BASE_MUST_USE bool storage_claim_check(const char *folder, const storage_claim *claim,
                                       base_error *err);

void storage_fence_init(storage_fence *fence, const char *folder, storage_claim claim);

/* Accepts a zeroed one. */
void storage_fence_free(storage_fence *fence);

/* Accepts NULL. */
BASE_MUST_USE bool storage_fence_check(const storage_fence *fence, base_error *err);

/* Revokes the claim folders of earlier claims, and its own. */
BASE_MUST_USE bool storage_fence_revoke_claim_dirs(const storage_fence *fence, base_error *err);

#endif
