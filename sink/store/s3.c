/* S3 as a store. It renames nothing, so a folder is replaced file by file, without its _SUCCESS. */
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "sink/store/driver.h"
#include "sink/store/s3_list.h"
#include "sink/store/s3_upload.h"
#include "sink/store/url.h"

static bool start(const char *url, const sink_store_options *options, sink_link *link, void **self,
                  base_error *err)
{
    char *bucket = sink_url_authority(url);
    *self = base_alloc(1, sizeof(sink_s3));
    bool ok = sink_s3_init(*self, bucket, &options->s3, link, err);
    free(bucket);
    return ok;
}

static void release(void *self)
{
    sink_s3_free(self);
    free(self);
}

/* The caller owns the result. */
static char *key_in(const char *folder, const char *name)
{
    const char *path = sink_url_path(folder);
    return base_format("%s%s%s", path, *path ? "/" : "", name);
}

static bool probe(void *self, const char *url, base_error *err)
{
    char *prefix = key_in(url, "");
    sink_s3_call call = {"GET", .root = "ListBucketResult", .probes = true};
    base_buffer_printf(&call.query, "list-type=2&max-keys=1");
    sink_query_append(&call.query, "prefix", prefix);
    bool ok = sink_s3_send(self, &call, err);
    sink_s3_call_free(&call);
    free(prefix);
    return ok;
}

static bool list_in(const sink_s3 *s3, sink_s3_listing listing, const char *folder,
                    sink_s3_entries *entries, base_error *err)
{
    char *prefix = key_in(folder, "");
    bool ok = sink_s3_list(s3, listing, prefix, entries, err);
    free(prefix);
    return ok;
}

static bool list(void *self, const char *folder, base_strings *names, base_error *err)
{
    sink_s3_entries entries = {0};
    bool ok = list_in(self, SINK_S3_CHILDREN, folder, &entries, err);
    BASE_EACH (entry, &entries) {
        /* Other tools mark a folder with an object of the folder's own name. */
        int size = (int)strcspn(entry->name, "/");
        if (size) {
            BASE_PUSH(names, base_format("%.*s", size, entry->name));
        }
    }
    sink_s3_entries_free(&entries);
    return ok;
}

static uint64_t hash_of(const char *etag)
{
    return base_hash(base_bytes_of(etag), 0);
}

/* Every revision has a manifest of its own. */
static bool list_editions(void *self, const char *folder, json_t *editions, base_error *err)
{
    sink_s3_entries entries = {0};
    json_t *whole = json_object();
    bool ok = list_in(self, SINK_S3_OBJECTS, folder, &entries, err);
    BASE_EACH (entry, &entries) {
        char *inside = entry->name;
        const char *name = strsep(&inside, "/");
        if (inside && strcmp(inside, SINK_MANIFEST_NAME) == 0) {
            json_object_set_new(editions, name, json_integer((json_int_t)hash_of(entry->tag)));
        } else if (inside && strcmp(inside, SINK_SUCCESS_NAME) == 0) {
            json_object_set_new(whole, name, json_true());
        }
    }
    const char *name;
    json_t *edition;
    json_object_foreach (editions, name, edition) {
        if (!base_json_flag(whole, name)) {
            json_integer_set(edition, 0);
        }
    }
    json_decref(whole);
    sink_s3_entries_free(&entries);
    return ok;
}

/* Unlike a HEAD, a GET tells a missing object from a missing bucket. */
static sink_s3_call ask_for_range(const sink_store_file *file, uint64_t offset, size_t size)
{
    return (sink_s3_call){"GET", sink_url_path(file->path), .offset = offset, .size = size,
                          .harmless = "NoSuchKey"};
}

static bool open_file(void *self, sink_store_file *file, base_error *err)
{
    sink_s3_call call = ask_for_range(file, 0, SINK_FIRST_READ_BYTES);
    bool ok = sink_s3_send(self, &call, err);
    file->absent = call.excused;
    if (ok && !file->absent) {
        file->bytes = call.total_bytes;
        file->version = hash_of(call.etag);
        base_buffer_set(&file->window, base_buffer_bytes(&call.reply));
    }
    sink_s3_call_free(&call);
    return ok;
}

static bool read_range(void *self, const sink_store_file *file, uint64_t offset, size_t size,
                       base_buffer *out, base_error *err)
{
    sink_s3_call call = ask_for_range(file, offset, size);
    bool ok = sink_s3_send(self, &call, err) &&
              ((!call.excused && hash_of(call.etag) == file->version && call.reply.size == size) ||
               BASE_FAIL(err, BASE_UNAVAILABLE, "it was replaced while it was read"));
    if (ok) {
        base_buffer_append(out, call.reply.data, size);
    }
    sink_s3_call_free(&call);
    return ok;
}

static bool put_file(void *self, const char *staged, const char *path, const sink_fence *fence,
                     base_error *err)
{
    sink_upload upload;
    bool ok = sink_upload_prepare(self, &upload, staged, sink_url_path(path), fence, err) &&
              sink_fence_check(fence, err) && sink_upload_finish(self, &upload, err);
    sink_upload_free(&upload);
    return ok;
}

static bool remove_key(const sink_s3 *s3, const char *key, base_error *err)
{
    sink_s3_call call = {"DELETE", key, .harmless = "NoSuchKey"};
    bool ok = sink_s3_send(s3, &call, err);
    sink_s3_call_free(&call);
    return ok;
}

static bool remove_file(void *self, const char *path, base_error *err)
{
    return remove_key(self, sink_url_path(path), err);
}

/* One folder on its way into the bucket. */
typedef struct {
    const sink_s3 *s3;
    const char *staged, *folder;
    const sink_fence *fence;
    base_strings names; /* of its files, in the order in which they appear */
    BASE_ARRAY(sink_upload) uploads;
    sink_s3_entries old;
} shipment;

static int rank_of(const char *name)
{
    return strcmp(name, SINK_SUCCESS_NAME) == 0 ? 2 : strcmp(name, SINK_MANIFEST_NAME) == 0;
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : strcmp(a, b);
}

static bool prepare(shipment *self, base_error *err)
{
    bool ok = base_list_tree(self->staged, &self->names, err);
    BASE_SORT(&self->names, compare_names);
    for (size_t i = 0; ok && i < self->names.count; i++) {
        char *path = base_format("%s/%s", self->staged, self->names.items[i]);
        char *key = key_in(self->folder, self->names.items[i]);
        ok = sink_upload_prepare(self->s3, BASE_PUSH(&self->uploads, {0}), path, key, self->fence,
                                 err);
        free(path);
        free(key);
    }
    return ok;
}

static bool remove_in(const shipment *self, const char *name, base_error *err)
{
    char *key = key_in(self->folder, name);
    bool ok = self->fence ? sink_upload_removal(self->s3, key, self->fence, err)
                          : remove_key(self->s3, key, err);
    free(key);
    return ok;
}

/* Removes _SUCCESS, and then the files that no new one will replace. */
static bool make_room(shipment *self, base_error *err)
{
    bool ok = list_in(self->s3, SINK_S3_OBJECTS, self->folder, &self->old, err);
    BASE_EACH (entry, &self->old) {
        ok = ok && (strcmp(entry->name, SINK_SUCCESS_NAME) != 0 ||
                    remove_in(self, SINK_SUCCESS_NAME, err));
    }
    BASE_EACH (entry, &self->old) {
        const char *name = entry->name;
        bool marks_a_folder = !*name || name[strlen(name) - 1] == '/';
        ok = ok && (marks_a_folder || base_strings_find(&self->names, name) >= 0 ||
                    remove_in(self, name, err));
    }
    return ok;
}

static bool put_folder(void *s3, const char *staged, const char *path, const sink_fence *fence,
                       base_error *err)
{
    shipment self = {s3, staged, path, fence};
    bool ok = prepare(&self, err) && sink_fence_check(fence, err) && make_room(&self, err);
    BASE_EACH (upload, &self.uploads) {
        ok = ok && sink_upload_finish(s3, upload, err);
        sink_upload_free(upload);
    }
    free(self.uploads.items);
    base_strings_free(&self.names);
    sink_s3_entries_free(&self.old);
    return ok;
}

static bool abort_uploads(void *self, const char *folder, const sink_fence *fence, base_error *err)
{
    char *prefix = key_in(folder, "");
    bool ok = sink_uploads_abort(self, prefix, fence, err);
    free(prefix);
    return ok;
}

static bool revoke_uploads(void *self, const char *claim_path, const sink_fence *fence,
                           base_error *err)
{
    char *prefix = key_in(fence->folder, "");
    bool ok = sink_uploads_revoke(self, prefix, sink_url_path(claim_path), fence, err);
    free(prefix);
    return ok;
}

const sink_store_driver sink_s3_driver = {
    .start = start,
    .release = release,
    .probe = probe,
    .list = list,
    .editions = list_editions,
    .open = open_file,
    .read = read_range,
    .put_file = put_file,
    .put_folder = put_folder,
    .remove = remove_file,
    .abort_uploads = abort_uploads,
    .revoke_uploads = revoke_uploads,
};
