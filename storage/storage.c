#include "storage/storage.h"

#include "storage/driver.h"

static const struct {
    const char *prefix;
    const storage_driver *driver;
} schemes[] = {
    {"s3://", &storage_s3_driver},
    {"webhdfs://", &storage_hdfs_driver},
    {"swebhdfs://", &storage_hdfs_driver},
};

/* Paths are plain strings all through the program, so like the kernel's mounts this is global. */
static struct {
    char *url, *state; /* NULL while nothing is mounted */
    bool shared;
    storage_http_pool pool;
    storage_backend store;
} mount;

static const storage_driver *driver_of(const char *url)
{
    for (size_t i = 0; i < BASE_COUNT(schemes); i++) {
        if (strncmp(url, schemes[i].prefix, strlen(schemes[i].prefix)) == 0) {
            return schemes[i].driver;
        }
    }
    return NULL;
}

bool storage_is_url(const char *path)
{
    return strstr(path, "://") != NULL;
}

bool storage_check_location(const char *path, base_error *err)
{
    if (!storage_is_url(path)) {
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

bool storage_mount(const char *url, const storage_options *options, const char *state,
                   int64_t retry_timeout_ms, base_error *err)
{
    BASE_ASSERT(!mount.url);
    mount.url = base_strdup(url);
    mount.state = base_strdup(state);
    mount.shared = options->shared;
    mount.store = (storage_backend){storage_is_url(url) ? driver_of(url) : &storage_local_driver};
    storage_http_pool_init(&mount.pool, retry_timeout_ms);
    return !storage_is_url(url) ||
           mount.store.driver->start(url, options, &mount.pool, &mount.store.self, err);
}

void storage_unmount(void)
{
    if (mount.url) {
        storage_http_pool_free(&mount.pool);
        if (mount.store.self) {
            mount.store.driver->release(mount.store.self);
        }
        free(mount.url);
        free(mount.state);
        mount.url = NULL;
    }
}

void storage_fail_fast(void)
{
    mount.pool.fails_fast = true;
}

bool storage_is_down(void)
{
    return mount.url && storage_http_pool_is_down(&mount.pool);
}

bool storage_ping(base_error *err)
{
    return !mount.url || !mount.store.self ||
           mount.store.driver->ping(mount.store.self, mount.url, err) ||
           BASE_FAIL_AT(err, "%s", mount.url);
}

bool storage_has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_mounted(const char *path)
{
    return mount.url && storage_has_prefix(path, mount.url) && strchr("/", path[strlen(mount.url)]);
}

const char *storage_root(const char *path)
{
    return is_mounted(path) ? mount.url : NULL;
}

bool storage_is_shared(const char *path)
{
    return mount.shared && is_mounted(path);
}

storage_backend storage_backend_of(const char *path)
{
    return is_mounted(path) ? mount.store : (storage_backend){&storage_local_driver};
}

char *storage_state_folder(const char *folder)
{
    return is_mounted(folder) ? base_format("%s%s", mount.state, folder + strlen(mount.url))
                              : base_strdup(folder);
}

bool storage_stages_apart(const char *path)
{
    return is_mounted(path) && (mount.shared || storage_is_url(path));
}

char *storage_staging(const char *folder)
{
    return storage_stages_apart(folder) ? storage_state_folder(folder) : base_strdup(folder);
}

bool storage_moves_folders(const char *folder)
{
    return storage_backend_of(folder).driver->moves_folders;
}

bool storage_fail_to(const char *verb, const char *path, base_error *err)
{
    return storage_stages_apart(path) && BASE_FAIL_AT(err, "cannot %s %s", verb, path);
}

bool storage_list(const char *folder, base_strings *names, base_error *err)
{
    storage_backend store = storage_backend_of(folder);
    bool ok =
        store.driver->list(store.self, folder, names, err) || storage_fail_to("list", folder, err);
    base_strings_sort(names);
    return ok;
}

bool storage_etags(const char *folder, json_t **out, base_error *err)
{
    storage_backend store = storage_backend_of(folder);
    *out = json_object();
    return store.driver->etags(store.self, folder, *out, err) ||
           storage_fail_to("list", folder, err);
}

bool storage_remove(const char *path, base_error *err)
{
    storage_backend store = storage_backend_of(path);
    return store.driver->remove(store.self, path, err) || storage_fail_to("remove", path, err);
}

bool storage_remove_matching(const char *folder, storage_name_test *fits, const char *pattern,
                             storage_remove_fn *remove, base_error *err)
{
    storage_backend store = storage_backend_of(folder);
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
