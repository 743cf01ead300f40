/* HDFS as a store. Things are uploaded to the desk, and renamed into place. */
#include <inttypes.h>

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "storage/claim.h"
#include "storage/driver.h"
#include "storage/hdfs_client.h"
#include "storage/storage.h"
#include "storage/url.h"

static bool start(const char *url, const sink_store_options *options, sink_link *link, void **self,
                  base_error *err)
{
    *self = base_alloc(1, sizeof(sink_hdfs));
    return sink_hdfs_init(*self, url, &options->hdfs, link, err);
}

static void release(void *self)
{
    sink_hdfs_free(self);
    free(self);
}

static sink_hdfs_call ask_for_status(const char *path)
{
    return (sink_hdfs_call){"GET", "GETFILESTATUS", path, .member = "FileStatus"};
}

static bool probe(void *self, const char *url, base_error *err)
{
    sink_hdfs_call call = ask_for_status(url);
    call.probes = true;
    bool ok = sink_hdfs_send(self, &call, err);
    sink_hdfs_call_free(&call);
    return ok;
}

static uint64_t version_of(const json_t *status)
{
    const int64_t marks[] = {base_json_integer(status, "fileId"),
                             base_json_integer(status, "modificationTime"),
                             base_json_integer(status, "length")};
    return base_hash((base_bytes){(const uint8_t *)marks, sizeof marks}, 0);
}

/* Enters the page after *last, and moves that on. It is NULL before the first and after the last.
 */
static bool list_page(sink_hdfs *hdfs, const char *folder, char **last, json_t *editions,
                      base_error *err)
{
    sink_hdfs_call call = {"GET", "LISTSTATUS_BATCH", folder, .member = "DirectoryListing"};
    sink_query_append(&call.query, "startAfter", *last);
    bool ok = sink_hdfs_send(hdfs, &call, err);
    const json_t *page = json_object_get(call.result, "partialListing"), *status;
    page = json_object_get(json_object_get(page, "FileStatuses"), "FileStatus");
    const char *name = NULL;
    size_t index, known = json_object_size(editions);
    json_array_foreach (page, index, status) {
        name = base_json_text(status, "pathSuffix");
        if (name && *name) {
            json_object_set_new(editions, name, json_integer((json_int_t)version_of(status)));
        }
    }
    bool more = base_json_integer(call.result, "remainingEntries") > 0;
    ok = ok && (call.absent || (page && (!more || (name && json_object_size(editions) > known))) ||
                BASE_FAIL(err, BASE_UNAVAILABLE, "the store's listing is malformed"));
    free(*last);
    *last = ok && more && name ? base_strdup(name) : NULL;
    sink_hdfs_call_free(&call);
    return ok;
}

static bool list_editions(void *self, const char *folder, json_t *editions, base_error *err)
{
    char *last = NULL;
    bool ok;
    while ((ok = list_page(self, folder, &last, editions, err)) && last) {
    }
    return ok;
}

static bool list(void *self, const char *folder, base_strings *names, base_error *err)
{
    json_t *editions = json_object();
    bool ok = list_editions(self, folder, editions, err);
    for (void *at = json_object_iter(editions); at; at = json_object_iter_next(editions, at)) {
        BASE_PUSH(names, base_strdup(json_object_iter_key(at)));
    }
    json_decref(editions);
    return ok;
}

static bool describe(sink_hdfs *hdfs, sink_store_file *file, base_error *err)
{
    sink_hdfs_call call = ask_for_status(file->path);
    bool ok = sink_hdfs_send(hdfs, &call, err);
    file->absent = call.absent;
    file->bytes = (uint64_t)base_json_integer(call.result, "length");
    file->version = version_of(call.result);
    sink_hdfs_call_free(&call);
    return ok;
}

static sink_hdfs_call ask_for_range(const sink_store_file *file, uint64_t offset, size_t size)
{
    sink_hdfs_call call = {"GET", "OPEN", file->path, .moves_data = true};
    base_buffer_printf(&call.query, "offset=%" PRIu64 "&length=%zu", offset, size);
    return call;
}

/* The beginning of a longer file is dropped, since nothing says which version it was of. */
static bool open_file(void *self, sink_store_file *file, base_error *err)
{
    sink_hdfs_call call = ask_for_range(file, 0, SINK_FIRST_READ_BYTES);
    bool ok = sink_hdfs_send(self, &call, err);
    if (!ok || call.absent) {
        file->absent = call.absent;
    } else if (call.measured && call.reply.size < SINK_FIRST_READ_BYTES) {
        file->bytes = call.reply.size;
        base_buffer_set(&file->window, base_buffer_bytes(&call.reply));
    } else {
        ok = describe(self, file, err);
    }
    sink_hdfs_call_free(&call);
    return ok;
}

static bool read_range(void *self, const sink_store_file *file, uint64_t offset, size_t size,
                       base_buffer *out, base_error *err)
{
    sink_hdfs_call call = ask_for_range(file, offset, size);
    sink_store_file now = {file->path};
    bool ok = sink_hdfs_send(self, &call, err) && describe(self, &now, err) &&
              ((!call.absent && now.version == file->version && call.reply.size == size) ||
               BASE_FAIL(err, BASE_UNAVAILABLE, "it was replaced while it was read"));
    if (ok) {
        base_buffer_append(out, call.reply.data, size);
    }
    sink_hdfs_call_free(&call);
    return ok;
}

/* Also makes the folders above it. */
static bool upload(sink_hdfs *hdfs, const char *from, const char *to, const char *mode,
                   base_error *err)
{
    base_http_body body;
    if (!base_http_file_body(from, &body, err)) {
        return false;
    }
    sink_hdfs_call call = {"PUT", "CREATE", to, .moves_data = true, .body = &body};
    sink_query_append(&call.query, "overwrite", "true");
    sink_query_append(&call.query, "permission", mode);
    bool ok =
        sink_hdfs_send(hdfs, &call, err) &&
        (!call.absent || BASE_FAIL(err, BASE_UNAVAILABLE, "%s went while it was written", to));
    sink_hdfs_call_free(&call);
    return ok;
}

static bool remove_tree(void *hdfs, const char *path, base_error *err)
{
    sink_hdfs_call call = {"DELETE", "DELETE", path, .member = "boolean"};
    sink_query_append(&call.query, "recursive", "true");
    bool ok = sink_hdfs_send(hdfs, &call, err);
    sink_hdfs_call_free(&call);
    return ok;
}

/* With OVERWRITE a file is replaced in one step, and a folder that has files stays as it is.
 * Without it, the source would be moved into that folder. */
static bool move(sink_hdfs *hdfs, const char *from, const char *to, bool optional, base_error *err)
{
    char *destination = base_format("/%s", sink_url_path(to));
    sink_hdfs_call call = {"PUT", "RENAME", from};
    sink_query_append(&call.query, "destination", destination);
    sink_query_append(&call.query, "renameoptions", "OVERWRITE");
    /* If a reply was lost and the request repeated, the source has arrived already. */
    sink_store_file target = {(char *)to};
    bool ok = sink_hdfs_send(hdfs, &call, err) &&
              (!call.absent || optional || describe(hdfs, &target, err)) &&
              ((!target.absent && !json_is_false(call.result)) ||
               BASE_FAIL(err, BASE_UNAVAILABLE, "the store did not rename %s", from));
    sink_hdfs_call_free(&call);
    free(destination);
    return ok;
}

/* A rename makes no folders. */
static bool make_parent(sink_hdfs *hdfs, const char *path, base_error *err)
{
    char *parent = base_format("%.*s", (int)(strrchr(path, '/') - path), path);
    sink_hdfs_call call = {"PUT", "MKDIRS", parent, .member = "boolean"};
    bool ok = sink_hdfs_send(hdfs, &call, err);
    sink_hdfs_call_free(&call);
    free(parent);
    return ok;
}

static bool put_file(void *self, const char *staged, const char *path, const sink_fence *fence,
                     base_error *err)
{
    const char *name = strrchr(path, '/') + 1;
    char *fresh = fence ? base_format("%s/file", fence->desk)
                        : base_format("%.*s.%s", (int)(name - path), path, name);
    /* Like the state, checkpoints are for the owner's eyes only. */
    bool is_private = fence && strstr(path + strlen(fence->folder), SINK_CLUSTER_NAME);
    bool ok = (!is_private || make_parent(self, path, err)) &&
              upload(self, staged, fresh, is_private ? "600" : NULL, err) &&
              sink_fence_check(fence, err) && move(self, fresh, path, false, err);
    free(fresh);
    return ok;
}

static bool upload_tree(sink_hdfs *hdfs, const char *from, const char *to, base_error *err)
{
    base_strings names = {0};
    bool ok = base_list_tree(from, &names, err);
    /* In sorted order _SUCCESS would come before the files that it vouches for. */
    for (int last = 0; last < 2; last++) {
        BASE_EACH (name, &names) {
            char *source = base_format("%s/%s", from, *name);
            char *target = base_format("%s/%s", to, *name);
            ok = ok && ((strcmp(*name, SINK_SUCCESS_NAME) == 0) != last ||
                        upload(hdfs, source, target, NULL, err));
            free(source);
            free(target);
        }
    }
    base_strings_free(&names);
    return ok;
}

static bool put_folder(void *self, const char *staged, const char *path, const sink_fence *fence,
                       base_error *err)
{
    char *fresh = base_format("%s/new", fence->desk), *old = base_format("%s/old", fence->desk);
    bool ok = remove_tree(self, fresh, err) && upload_tree(self, staged, fresh, err) &&
              remove_tree(self, old, err) && sink_fence_check(fence, err) &&
              move(self, path, old, true, err) && move(self, fresh, path, false, err) &&
              remove_tree(self, fence->desk, err);
    free(fresh);
    free(old);
    return ok;
}

const sink_store_driver sink_hdfs_driver = {
    .moves_folders = true,
    .start = start,
    .release = release,
    .probe = probe,
    .list = list,
    .editions = list_editions,
    .open = open_file,
    .read = read_range,
    .put_file = put_file,
    .put_folder = put_folder,
    .remove = remove_tree,
    .revoke_desk = remove_tree,
};
