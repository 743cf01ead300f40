/* S3 as a store. It renames nothing, so a folder is replaced file by file, without its _SUCCESS. */
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "storage/driver.h"
#include "storage/s3_list.h"
#include "storage/s3_upload.h"
#include "storage/storage.h"
#include "storage/url.h"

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

/* A lease or a claim is small, and has a name of its own, so it needs no fence. */
static bool put_file(void *self, const char *staged, const char *path, const sink_fence *fence,
                     base_error *err)
{
    if (!fence || fence->arriving) {
        base_http_body body;
        return base_http_file_body(staged, &body, err) &&
               sink_s3_put(self, sink_url_path(path), &body, err);
    }
    sink_uploads uploads = {0};
    BASE_PUSH(&uploads, {base_strdup(sink_url_path(path)), base_strdup(staged)});
    return sink_uploads_commit(self, &uploads, fence, err);
}

static bool remove_file(void *self, const char *path, base_error *err)
{
    return sink_s3_delete(self, sink_url_path(path), err);
}

static int rank_of(const char *name)
{
    return strcmp(name, SINK_SUCCESS_NAME) == 0 ? 2 : strcmp(name, SINK_MANIFEST_NAME) == 0;
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : strcmp(a, b);
}

/* Plans to remove _SUCCESS, and then the files that no new one will replace. */
static void plan_removals(const char *folder, const sink_s3_entries *old, const base_strings *names,
                          sink_uploads *uploads)
{
    BASE_EACH (entry, old) {
        if (strcmp(entry->name, SINK_SUCCESS_NAME) == 0) {
            BASE_PUSH(uploads, {key_in(folder, entry->name)});
        }
    }
    BASE_EACH (entry, old) {
        const char *name = entry->name;
        bool marks_a_folder = !*name || name[strlen(name) - 1] == '/';
        if (!marks_a_folder && base_strings_find(names, name) < 0) {
            BASE_PUSH(uploads, {key_in(folder, name)});
        }
    }
}

static bool put_folder(void *s3, const char *staged, const char *path, const sink_fence *fence,
                       base_error *err)
{
    base_strings names = {0};
    sink_s3_entries old = {0};
    sink_uploads uploads = {0};
    bool ok = base_list_tree(staged, &names, err) && list_in(s3, SINK_S3_OBJECTS, path, &old, err);
    BASE_SORT(&names, compare_names);
    plan_removals(path, &old, &names, &uploads);
    bool removes = uploads.count > 0;
    BASE_EACH (name, &names) {
        /* On Amazon S3, a deletion can outrank an upload that began before it. */
        if (removes && strcmp(*name, SINK_SUCCESS_NAME) == 0) {
            ok = ok && sink_uploads_commit(s3, &uploads, fence, err);
        }
        BASE_PUSH(&uploads, {key_in(path, *name), base_format("%s/%s", staged, *name)});
    }
    ok = ok && sink_uploads_commit(s3, &uploads, fence, err);
    sink_uploads_free(&uploads);
    sink_s3_entries_free(&old);
    base_strings_free(&names);
    return ok;
}

static bool abort_uploads(void *self, const char *folder, const sink_fence *fence, base_error *err)
{
    char *prefix = key_in(folder, "");
    bool ok = sink_uploads_abort(self, prefix, fence, err);
    free(prefix);
    return ok;
}

static bool revoke_desk(void *self, const char *path, base_error *err)
{
    (void)self;
    return sink_sweep(path, NULL, NULL, sink_uploads_revoke, err);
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
    .revoke_desk = revoke_desk,
    .abort_uploads = abort_uploads,
};
