#include "table/manifest_cache.h"

#include <time.h>

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "sink/folder.h"
#include "sink/manifest.h"
#include "table/runtime.h"

#define CACHE_BYTES_MAX (256 * BASE_MIB)

enum {
    CACHE_FORMAT = 1
};

typedef struct {
    char *folder; /* the table's output */
    json_t *editions;
    base_reader cached;
    bool changed;
} survey;

/* The cache is the digests, and then their hash. One that does not check out is empty. */
static base_reader read_cache(const char *path, base_buffer *content)
{
    base_error ignored;
    uint64_t hash;
    if (!base_read_file(path, CACHE_BYTES_MAX, content, &ignored) || content->size < sizeof hash) {
        return (base_reader){0};
    }
    base_bytes digests = {content->data, content->size - sizeof hash};
    memcpy(&hash, digests.data + digests.size, sizeof hash);
    return hash == base_hash(digests, CACHE_FORMAT) ? base_reader_of(digests) : (base_reader){0};
}

static void write_cache(const char *path, const consumer_digests *digests)
{
    base_buffer content = {0};
    base_buffer_append(&content, digests->items, digests->count * sizeof *digests->items);
    uint64_t hash = base_hash(base_buffer_bytes(&content), CACHE_FORMAT);
    base_buffer_append(&content, &hash, sizeof hash);
    base_error ignored;
    (void)!base_replace_file(path, base_buffer_bytes(&content), &ignored);
    base_buffer_free(&content);
}

static bool find_cached(survey *self, consumer_digest *digest)
{
    while (base_reader_left(&self->cached) >= sizeof *digest) {
        consumer_digest next;
        memcpy(&next, self->cached.at, sizeof next);
        if (next.date > digest->date) {
            break;
        }
        base_read_bytes(&self->cached, sizeof next);
        if (next.date == digest->date && next.file == digest->file) {
            *digest = next;
            return true;
        }
    }
    return false;
}

static bool take_figures(const json_t *manifest, consumer_digest *digest)
{
    const char *published = base_json_text(manifest, "published_at");
    struct tm utc = {0};
    if (!published || !strptime(published, "%Y-%m-%dT%TZ", &utc)) {
        return false;
    }
    digest->published_seconds = timegm(&utc);
    digest->revision = (uint32_t)base_json_integer(manifest, "revision");
    digest->opened = base_json_integer(manifest, "opened");
    digest->closed = base_json_integer(manifest, "closed");
    size_t index;
    const json_t *file;
    json_array_foreach (json_object_get(manifest, "files"), index, file) {
        int64_t rows = base_json_integer(file, "rows"), bytes = base_json_integer(file, "bytes");
        if (bytes < 0 || __builtin_add_overflow(digest->bytes, bytes, &digest->bytes)) {
            return false;
        }
        if (rows > digest->longest_rows) {
            digest->longest_rows = rows;
            digest->longest_bytes = bytes;
        }
    }
    return digest->revision > 0;
}

static bool read_manifest(const survey *self, consumer_digest *digest, base_error *err)
{
    char *folder = sink_date_path(self->folder, digest->date);
    json_t *manifest = NULL;
    bool ok = sink_manifest_read(folder, &manifest, err) &&
              (take_figures(manifest, digest) ||
               BASE_FAIL(err, BASE_FAILED, "the manifest in %s is malformed", folder));
    json_decref(manifest);
    free(folder);
    return ok;
}

/* The file is looked at before it is read, so one that is replaced meanwhile is read again. */
static bool digest_date(survey *self, consumer_digest *digest, base_error *err)
{
    digest->file = sink_edition_number(self->editions, digest->date);
    if (digest->file && find_cached(self, digest)) {
        return true;
    }
    self->changed = true;
    return read_manifest(self, digest, err);
}

bool consumer_digests_load(const consumer_options *options, const char *table,
                           consumer_digests *digests, base_error *err)
{
    char *cache_path = consumer_table_path(options, table, "digests");
    base_buffer cache = {0};
    sink_dates dates = {0};
    survey self = {consumer_output_path(options, table), .cached = read_cache(cache_path, &cache)};
    bool ok = sink_list_dates(self.folder, &dates, err) &&
              sink_store_editions(self.folder, &self.editions, err);
    BASE_EACH (date, &dates) {
        ok = ok && digest_date(&self, BASE_PUSH(digests, {.date = *date}), err);
    }
    if (ok && self.changed) {
        write_cache(cache_path, digests);
    }
    json_decref(self.editions);
    free(self.folder);
    free(dates.items);
    base_buffer_free(&cache);
    free(cache_path);
    return ok;
}

void consumer_digests_refresh(const consumer_options *options, const char *table)
{
    consumer_digests digests = {0};
    base_error ignored; /* whoever needs the digests will meet it again */
    (void)!consumer_digests_load(options, table, &digests, &ignored);
    free(digests.items);
}
