#include "storage/put.h"

#include "storage/claim.h"
#include "storage/storage.h"

/* Fills in a zeroed fence for a path in a table's folder. NULL if the path needs none. */
static const sink_fence *fence_for(const char *path, sink_fence *fence)
{
    const char *root = sink_store_root(path);
    if (!root) {
        return NULL;
    }
    const char *end = strchrnul(path + strlen(root) + 1, '/');
    /* Below a local output there may be other folders, such as that of `replay --out`. */
    if (!sink_store_stages_apart(path) && *end && !sink_has_prefix(end, "/dt=") &&
        !sink_has_prefix(end, "/.")) {
        return NULL;
    }
    char *folder = base_format("%.*s", (int)(end - path), path);
    sink_fence_init(fence, folder, sink_claim_adopted(folder));
    free(folder);
    return fence;
}

/* A put that was revoked may have failed in any way, or have seemed to succeed. So the claim has
 * the last word. */
static bool put(sink_putter *putter, const char *staged, const char *path, base_error *err)
{
    sink_fence own = {0};
    const sink_fence *fence = fence_for(path, &own);
    bool ok = (!fence || *fence->claim.text) &&
              putter(sink_store_of(path).self, staged, path, fence, err);
    ok = sink_fence_check(fence, err) && ok;
    sink_fence_free(&own);
    return ok;
}

bool sink_store_put_file(const char *staged, const char *path, base_error *err)
{
    return put(sink_store_of(path).driver->put_file, staged, path, err) ||
           sink_store_fail_to("write", path, err);
}

bool sink_store_put_folder(const char *staged, const char *path, base_error *err)
{
    return put(sink_store_of(path).driver->put_folder, staged, path, err) ||
           sink_store_fail_to("publish", path, err);
}

static bool remove_staged(const char *folder, base_error *err)
{
    return sink_sweep(folder, sink_has_prefix, SINK_STAGED_PREFIX,
                      sink_store_of(folder).driver->remove, err);
}

static bool tidy(const char *folder, const sink_fence *fence, base_error *err)
{
    sink_store store = sink_store_of(folder);
    sink_claim last = {0};
    if (fence && !sink_claim_find_last(folder, &last, err)) {
        return false;
    }
    /* Nobody may have claimed a folder yet whose first dates are only staged. */
    fence = *last.text ? fence : NULL;
    return (!fence || strcmp(last.text, fence->claim.text) == 0 || sink_fence_check(fence, err)) &&
           (!fence || sink_fence_revoke_desks(fence, err)) &&
           (store.driver->abort_uploads
                ? store.driver->abort_uploads(store.self, folder, fence, err)
                : remove_staged(folder, err));
}

bool sink_store_tidy(const char *folder, base_error *err)
{
    char *staging = sink_store_staging(folder);
    sink_fence own = {0};
    bool ok =
        (!sink_store_stages_apart(folder) || remove_staged(staging, err)) &&
        (tidy(folder, fence_for(folder, &own), err) || sink_store_fail_to("tidy", folder, err));
    sink_fence_free(&own);
    free(staging);
    return ok;
}
