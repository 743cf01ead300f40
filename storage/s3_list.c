#include "storage/s3_list.h"

#include "storage/url.h"
#include "storage/xml.h"

/* The request for the page after `last`, or for the first if that is NULL. */
static sink_s3_call ask_after(sink_s3_listing listing, const char *prefix, const json_t *last)
{
    sink_s3_call call = {"GET"};
    base_buffer *query = &call.query;
    if (listing == SINK_S3_UPLOADS) {
        call.root = "ListMultipartUploadsResult";
        sink_query_append(query, "key-marker", sink_xml_text(last, "NextKeyMarker"));
        sink_query_append(query, "prefix", prefix);
        sink_query_append(query, "upload-id-marker", sink_xml_text(last, "NextUploadIdMarker"));
        sink_query_append(query, "uploads", "");
    } else {
        call.root = "ListBucketResult";
        sink_query_append(query, "continuation-token",
                          sink_xml_text(last, "NextContinuationToken"));
        sink_query_append(query, "delimiter", listing == SINK_S3_CHILDREN ? "/" : NULL);
        sink_query_append(query, "list-type", "2");
        sink_query_append(query, "prefix", prefix);
    }
    return call;
}

/* What lies outside the prefix is never passed on, because callers delete what they find. */
static void take_page(const json_t *page, const char *prefix, sink_s3_entries *entries)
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
            const char *key = sink_xml_text(item, kinds[i].key);
            const char *tag = sink_xml_text(item, kinds[i].tag);
            if (key && strncmp(key, prefix, strlen(prefix)) == 0) {
                BASE_PUSH(entries,
                          {base_strdup(key + strlen(prefix)), base_strdup(tag ? tag : "")});
            }
        }
    }
}

bool sink_s3_list(const sink_s3 *s3, sink_s3_listing listing, const char *prefix,
                  sink_s3_entries *entries, base_error *err)
{
    sink_s3_call call = ask_after(listing, prefix, NULL);
    bool ok;
    while ((ok = sink_s3_send(s3, &call, err))) {
        const char *truncated = sink_xml_text(call.xml, "IsTruncated");
        take_page(call.xml, prefix, entries);
        if (!truncated || strcmp(truncated, "true") != 0) {
            break;
        }
        sink_s3_call last = call;
        call = ask_after(listing, prefix, last.xml);
        bool stuck =
            base_bytes_equal(base_buffer_bytes(&call.query), base_buffer_bytes(&last.query));
        sink_s3_call_free(&last);
        if (stuck) {
            ok = BASE_FAIL(err, BASE_UNAVAILABLE,
                           "the store does not say where its listing goes on");
            break;
        }
    }
    sink_s3_call_free(&call);
    return ok;
}

void sink_s3_entries_free(sink_s3_entries *entries)
{
    BASE_EACH (entry, entries) {
        free(entry->name);
        free(entry->tag);
    }
    free(entries->items);
}
