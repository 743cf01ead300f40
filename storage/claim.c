#include "storage/claim.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "storage/driver.h"
#include "storage/file.h"
#include "storage/storage.h"

#define CLAIMS SINK_CLUSTER_NAME "/claims"
#define DESKS SINK_CLUSTER_NAME "/desks"

static sink_claim claim_of(const char *text)
{
    sink_claim claim;
    snprintf(claim.text, sizeof claim.text, "%s", text);
    return claim;
}

bool sink_claim_adopt(const char *folder, const sink_claim *claim, base_error *err)
{
    char *state = sink_store_state_folder(folder), *path = base_format("%s/claim", state);
    bool ok = base_make_folder(state, 0777, err) &&
              base_replace_file(path, base_bytes_of(claim->text), err);
    free(path);
    free(state);
    return ok;
}

sink_claim sink_claim_adopted(const char *folder)
{
    char *state = sink_store_state_folder(folder), *path = base_format("%s/claim", state);
    base_buffer text = {0};
    bool found = base_read_file(path, sizeof(sink_claim), &text, &(base_error){0});
    sink_claim claim = claim_of(found ? base_buffer_text(&text) : "");
    base_buffer_free(&text);
    free(path);
    free(state);
    return claim;
}

bool sink_claim_is_own(const char *folder, const sink_claim *claim, uint32_t state_id)
{
    const char *suffix = strrchr(claim->text, '-');
    return suffix && strtoul(suffix + 1, NULL, 16) == state_id &&
           strcmp(claim->text, sink_claim_adopted(folder).text) == 0;
}

bool sink_claim_find_last(const char *folder, sink_claim *claim, base_error *err)
{
    char *claims = base_format("%s/" CLAIMS, folder);
    base_strings names = {0};
    bool ok = sink_store_list(claims, &names, err);
    *claim = (sink_claim){0};
    BASE_EACH (name, &names) {
        *claim = **name >= '0' && **name <= '9' ? claim_of(*name) : *claim;
    }
    base_strings_free(&names);
    free(claims);
    return ok;
}

bool sink_claim_find_holder(const char *folder, const sink_claim *claim, char **instance,
                            base_error *err)
{
    char *path = base_format("%s/" CLAIMS "/%s", folder, claim->text);
    json_t *document = NULL;
    bool ok = !*claim->text || sink_store_read_json(path, &document, err);
    const char *name = base_json_text(document, "instance");
    *instance = name ? base_strdup(name) : NULL;
    json_decref(document);
    free(path);
    return ok;
}

static bool name_holder(const char *folder, const sink_claim *claim, base_error *err)
{
    char *instance;
    if (sink_claim_find_holder(folder, claim, &instance, err) && instance) {
        base_error_set(err, BASE_INVALID, "instance %.300s owns the table", instance);
    } else {
        base_error_set(err, BASE_INVALID, "this instance does not own the table");
    }
    free(instance);
    return false;
}

bool sink_claim_check(const char *folder, const sink_claim *claim, base_error *err)
{
    sink_claim last;
    return sink_claim_find_last(folder, &last, err) &&
           ((*last.text && strcmp(last.text, claim->text) == 0) || name_holder(folder, &last, err));
}

void sink_fence_init(sink_fence *fence, const char *folder, sink_claim claim)
{
    *fence =
        (sink_fence){base_strdup(folder), claim, base_format("%s/" DESKS "/%s", folder, claim.text),
                     sink_store_is_shared(folder)};
}

void sink_fence_free(sink_fence *fence)
{
    free(fence->folder);
    free(fence->desk);
}

bool sink_fence_check(const sink_fence *fence, base_error *err)
{
    return !fence || fence->arriving || sink_claim_check(fence->folder, &fence->claim, err);
}

static bool is_earlier(const char *name, const char *claim)
{
    return strcmp(name, claim) < 0;
}

static bool is_not_later(const char *name, const char *claim)
{
    return strncmp(name, claim, strlen(claim)) <= 0;
}

static bool sweep(const sink_fence *fence, const char *place, sink_name_test *fits,
                  sink_remover *remove, base_error *err)
{
    char *folder = base_format("%s/%s", fence->folder, place);
    bool ok = sink_sweep(folder, fits, fence->claim.text, remove, err);
    free(folder);
    return ok;
}

bool sink_fence_revoke_desks(const sink_fence *fence, base_error *err)
{
    return sweep(fence, DESKS, is_not_later, sink_store_of(fence->folder).driver->revoke_desk, err);
}

static bool store_claim(sink_fence *fence, const char *instance, const char *path, base_error *err)
{
    sink_store store = sink_store_of(path);
    char *staging = sink_store_staging(fence->folder);
    char *staged = base_format("%s/" SINK_STAGED_PREFIX "claim", staging);
    json_t *document = json_pack("{so}", "instance", base_json_of_text(instance));
    fence->arriving = true;
    bool ok = base_make_folder(staging, 0777, err) && base_replace_json(staged, document, err) &&
              store.driver->put_file(store.self, staged, path, fence, err) &&
              base_remove_tree(staged, err);
    fence->arriving = false;
    json_decref(document);
    free(staged);
    free(staging);
    return ok;
}

bool sink_claim_take(const char *folder, const char *instance, uint32_t state_id, sink_claim *claim,
                     base_error *err)
{
    sink_claim last;
    if (!sink_claim_find_last(folder, &last, err)) {
        return false;
    }
    /* Two instances may come to the same number, and then chance puts them in order. */
    snprintf(claim->text, sizeof claim->text, "%010llu-%08" PRIx32 "-%08" PRIx32,
             strtoull(last.text, NULL, 10) + 1, arc4random(), state_id);
    char *path = base_format("%s/" CLAIMS "/%s", folder, claim->text);
    sink_fence fence;
    sink_fence_init(&fence, folder, *claim);
    bool ok = store_claim(&fence, instance, path, err) && sink_fence_revoke_desks(&fence, err) &&
              sink_fence_check(&fence, err) &&
              sweep(&fence, CLAIMS, is_earlier, sink_store_of(folder).driver->remove, err);
    sink_fence_free(&fence);
    free(path);
    return ok || BASE_FAIL_AT(err, "cannot claim %s", folder);
}
