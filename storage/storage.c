#include "storage/storage.h"

#include "storage/driver.h"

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

bool sink_has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_mounted(const char *path)
{
    return mount.url && sink_has_prefix(path, mount.url) && strchr("/", path[strlen(mount.url)]);
}

const char *sink_store_root(const char *path)
{
    return is_mounted(path) ? mount.url : NULL;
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

bool sink_store_stages_apart(const char *path)
{
    return is_mounted(path) && (mount.shared || sink_is_url(path));
}

char *sink_store_staging(const char *folder)
{
    return sink_store_stages_apart(folder) ? sink_store_state_folder(folder) : base_strdup(folder);
}

bool sink_store_moves_folders(const char *folder)
{
    return sink_store_of(folder).driver->moves_folders;
}

bool sink_store_fail_to(const char *verb, const char *path, base_error *err)
{
    return sink_store_stages_apart(path) && BASE_FAIL_AT(err, "cannot %s %s", verb, path);
}

bool sink_store_list(const char *folder, base_strings *names, base_error *err)
{
    sink_store store = sink_store_of(folder);
    bool ok = store.driver->list(store.self, folder, names, err) ||
              sink_store_fail_to("list", folder, err);
    base_strings_sort(names);
    return ok;
}

bool sink_store_editions(const char *folder, json_t **out, base_error *err)
{
    sink_store store = sink_store_of(folder);
    *out = json_object();
    return store.driver->editions(store.self, folder, *out, err) ||
           sink_store_fail_to("list", folder, err);
}

bool sink_store_remove(const char *path, base_error *err)
{
    sink_store store = sink_store_of(path);
    return store.driver->remove(store.self, path, err) || sink_store_fail_to("remove", path, err);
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
