#include "sink/store/store.h"

#include "sink/store/driver.h"
#include "sink/store/lease.h"

static const struct {
    const char *prefix;
    const sink_store_driver *driver;
} schemes[] = {
    {"s3://", &sink_s3_driver},
    {"webhdfs://", &sink_hdfs_driver},
    {"swebhdfs://", &sink_hdfs_driver},
};

/* Paths are plain strings all through the program, so like the kernel's mounts this is global. */
static struct {
    char *url, *state; /* NULL while nothing is mounted */
    bool shared;
    sink_link link;
    sink_store store;
} mount;

static const sink_store_driver *driver_of(const char *url)
{
    for (size_t i = 0; i < BASE_COUNT(schemes); i++) {
        if (strncmp(url, schemes[i].prefix, strlen(schemes[i].prefix)) == 0) {
            return schemes[i].driver;
        }
    }
    return NULL;
}

bool sink_is_url(const char *path)
{
    return strstr(path, "://") != NULL;
}

bool sink_check_location(const char *path, base_error *err)
{
    if (!sink_is_url(path)) {
        return true;
    }
    if (!driver_of(path)) {
        return BASE_FAIL(err, BASE_USAGE,
                         "it must be a folder on this machine, or start with s3:// (also for OSS, "
                         "COS and MinIO), webhdfs:// or swebhdfs://");
    }
    if (strpbrk(path, "@?#")) {
        return BASE_FAIL(err, BASE_USAGE,
                         "the URL cannot have @, ? or #; credentials go in [s3] or [hdfs]");
    }
    char *rest = base_format("%s/", strstr(path, "://") + strlen(":/"));
    const char *empty = strstr(rest, "//");
    bool ok =
        (!empty || (empty > rest && !empty[2])) && !strstr(rest, "/./") && !strstr(rest, "/../");
    free(rest);
    return ok || BASE_FAIL(err, BASE_USAGE, "a part of the URL is empty, or is . or ..");
}

bool sink_store_mount(const char *url, const sink_store_options *options, const char *state,
                      int64_t patience_ms, base_error *err)
{
    BASE_ASSERT(!mount.url);
    mount.url = base_strdup(url);
    mount.state = base_strdup(state);
    mount.shared = options->shared;
    mount.store = (sink_store){sink_is_url(url) ? driver_of(url) : &sink_local_driver};
    sink_link_init(&mount.link, patience_ms);
    return !sink_is_url(url) ||
           mount.store.driver->start(url, options, &mount.link, &mount.store.self, err);
}

void sink_store_unmount(void)
{
    sink_lease_release();
    if (mount.url) {
        sink_link_free(&mount.link);
        if (mount.store.self) {
            mount.store.driver->release(mount.store.self);
        }
        free(mount.url);
        free(mount.state);
        mount.url = NULL;
    }
}

void sink_store_hurry(void)
{
    mount.link.hurried = true;
}

bool sink_store_is_down(void)
{
    return mount.url && sink_link_is_down(&mount.link);
}

bool sink_store_probe(base_error *err)
{
    return !mount.url || !mount.store.self ||
           mount.store.driver->probe(mount.store.self, mount.url, err) ||
           BASE_FAIL_AT(err, "%s", mount.url);
}

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_mounted(const char *path)
{
    return mount.url && begins_with(path, mount.url) && strchr("/", path[strlen(mount.url)]);
}

bool sink_store_is_shared(const char *path)
{
    return mount.shared && is_mounted(path);
}

sink_store sink_store_of(const char *path)
{
    return is_mounted(path) ? mount.store : (sink_store){&sink_local_driver};
}

char *sink_store_state_folder(const char *folder)
{
    return is_mounted(folder) ? base_format("%s%s", mount.state, folder + strlen(mount.url))
                              : base_strdup(folder);
}

static bool is_staged_apart(const char *path)
{
    return is_mounted(path) && (mount.shared || sink_is_url(path));
}

char *sink_store_staging(const char *folder)
{
    return is_staged_apart(folder) ? sink_store_state_folder(folder) : base_strdup(folder);
}

bool sink_store_moves_folders(const char *folder)
{
    return sink_store_of(folder).driver->moves_folders;
}

/* Local errors name their paths already. */
static bool fail_to(const char *verb, const char *path, base_error *err)
{
    return is_staged_apart(path) && BASE_FAIL_AT(err, "cannot %s %s", verb, path);
}

bool sink_store_list(const char *folder, base_strings *names, base_error *err)
{
    sink_store store = sink_store_of(folder);
    bool ok = store.driver->list(store.self, folder, names, err) || fail_to("list", folder, err);
    base_strings_sort(names);
    return ok;
}

bool sink_store_editions(const char *folder, json_t **out, base_error *err)
{
    sink_store store = sink_store_of(folder);
    *out = json_object();
    return store.driver->editions(store.self, folder, *out, err) || fail_to("list", folder, err);
}

/* Fills in a zeroed fence for a path in a table's folder. NULL if the path needs none. */
static const sink_fence *fence_for(const char *path, sink_fence *fence)
{
    if (!is_mounted(path)) {
        return NULL;
    }
    const char *end = strchrnul(path + strlen(mount.url) + 1, '/');
    /* Below a local output there may be other folders, such as that of `replay --out`. */
    if (!is_staged_apart(path) && *end && !begins_with(end, "/dt=") && !begins_with(end, "/.")) {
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
           fail_to("write", path, err);
}

bool sink_store_put_folder(const char *staged, const char *path, base_error *err)
{
    return put(sink_store_of(path).driver->put_folder, staged, path, err) ||
           fail_to("publish", path, err);
}

bool sink_store_remove(const char *path, base_error *err)
{
    sink_store store = sink_store_of(path);
    return store.driver->remove(store.self, path, err) || fail_to("remove", path, err);
}

bool sink_sweep(const char *folder, sink_name_test *fits, const char *pattern, sink_remover *remove,
                base_error *err)
{
    sink_store store = sink_store_of(folder);
    base_strings names = {0};
    bool ok = store.driver->list(store.self, folder, &names, err);
    base_strings_sort(&names);
    BASE_EACH (name, &names) {
        char *path = base_format("%s/%s", folder, *name);
        ok = ok && ((fits && !fits(*name, pattern)) || remove(store.self, path, err));
        free(path);
    }
    base_strings_free(&names);
    return ok;
}

static bool remove_staged(const char *folder, base_error *err)
{
    return sink_sweep(folder, begins_with, SINK_STAGED_PREFIX, sink_store_of(folder).driver->remove,
                      err);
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
    bool ok = (!is_staged_apart(folder) || remove_staged(staging, err)) &&
              (tidy(folder, fence_for(folder, &own), err) || fail_to("tidy", folder, err));
    sink_fence_free(&own);
    free(staging);
    return ok;
}
