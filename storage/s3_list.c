#include "storage/s3_list.h"

#include "storage/url.h"
#include "storage/xml.h"

/* The request for the page after `last`, or for the first if that is NULL. */
static storage_s3_call ask_after(storage_s3_listing listing, const char *prefix, const json_t *last)
{
    storage_s3_call call = {"GET"};
    base_buffer *query = &call.query;
    if (listing == STORAGE_S3_UPLOADS) {
        call.root = "ListMultipartUploadsResult";
        storage_query_append(query, "key-marker", storage_xml_text(last, "NextKeyMarker"));
        storage_query_append(query, "prefix", prefix);
        storage_query_append(query, "upload-id-marker",
                             storage_xml_text(last, "NextUploadIdMarker"));
        storage_query_append(query, "uploads", "");
    } else {
        call.root = "ListBucketResult";
        storage_query_append(query, "continuation-token",
                             storage_xml_text(last, "NextContinuationToken"));
        storage_query_append(query, "delimiter", listing == STORAGE_S3_CHILDREN ? "/" : NULL);
        storage_query_append(query, "list-type", "2");
        storage_query_append(query, "prefix", prefix);
    }
    return call;
}

/* What lies outside the prefix is never passed on, because callers delete what they find. */
static void take_page(const json_t *page, const char *prefix, storage_s3_entries *entries)
{
    static const struct {
        const char *element, *key, *tag;
    } kinds[] = {{"Contents", "Key", "ETag"},
                 {"CommonPrefixes", "Prefix", "ETag"},
                 {"Upload", "Key", "UploadId"}};
    for (size_t i = 0; i < BASE_COUNT(kinds); i++) {
        size_t index;
        const json_t *item;
        json_array_foreach (json_object_get(page, kinds[i].element), index, item) {
            const char *key = storage_xml_text(item, kinds[i].key);
            const char *tag = storage_xml_text(item, kinds[i].tag);
            if (key && strncmp(key, prefix, strlen(prefix)) == 0) {
                BASE_PUSH(entries,
                          {base_strdup(key + strlen(prefix)), base_strdup(tag ? tag : "")});
            }
        }
    }
}

bool storage_s3_list(const storage_s3 *s3, storage_s3_listing listing, const char *prefix,
                     storage_s3_entries *entries, base_error *err)
{
    storage_s3_call call = ask_after(listing, prefix, NULL);
    bool ok;
    while ((ok = storage_s3_send(s3, &call, err))) {
        const char *truncated = storage_xml_text(call.xml, "IsTruncated");
        take_page(call.xml, prefix, entries);
        if (!truncated || strcmp(truncated, "true") != 0) {
            break;
        }
        storage_s3_call last = call;
        call = ask_after(listing, prefix, last.xml);
        bool stuck =
            base_bytes_equal(base_buffer_bytes(&call.query), base_buffer_bytes(&last.query));
        storage_s3_call_free(&last);
        if (stuck) {
            ok = BASE_FAIL(err, BASE_UNAVAILABLE,
                           "the store does not say where its listing goes on");
            break;
        }
    }
    storage_s3_call_free(&call);
    return ok;
}

void storage_s3_entries_free(storage_s3_entries *entries)
{
    BASE_EACH (entry, entries) {
        free(entry->name);
        free(entry->tag);
    }
    free(entries->items);
}
