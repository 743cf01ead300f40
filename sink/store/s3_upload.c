#include "sink/store/s3_upload.h"

#include <stdio.h>

#include "sink/store/s3_list.h"
#include "sink/store/url.h"
#include "sink/store/xml.h"

/* Parts go from the disk to the socket, so their size costs no memory. S3 wants 5 MiB or more. */
#define PART_BYTES (8 * BASE_MIB)

enum {
    PARTS_MAX = 10000
};

static bool begin(const sink_s3 *s3, sink_upload *upload, base_error *err)
{
    sink_s3_call call = {"POST", upload->key, .root = "InitiateMultipartUploadResult"};
    sink_query_append(&call.query, "uploads", "");
    bool ok = sink_s3_send(s3, &call, err);
    const char *id = sink_xml_text(call.xml, "UploadId");
    upload->id = id ? base_strdup(id) : NULL;
    sink_s3_call_free(&call);
    return ok && (upload->id || BASE_FAIL(err, BASE_UNAVAILABLE, "the store gave no upload ID"));
}

static bool send_part(const sink_s3 *s3, sink_upload *upload, unsigned number,
                      const base_http_body *part, base_error *err)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    sink_s3_call call = {"PUT", upload->key, .body = part};
    sink_query_append(&call.query, "partNumber", text);
    sink_query_append(&call.query, "uploadId", upload->id);
    bool ok = sink_s3_send(s3, &call, err);
    if (ok) {
        base_buffer_printf(&upload->parts, "<Part>");
        sink_xml_append(&upload->parts, "PartNumber", text);
        sink_xml_append(&upload->parts, "ETag", call.etag);
        base_buffer_printf(&upload->parts, "</Part>");
    }
    sink_s3_call_free(&call);
    return ok;
}

static bool send_parts(const sink_s3 *s3, sink_upload *upload, base_error *err)
{
    uint64_t total = upload->body.size, step = BASE_MAX(PART_BYTES, total / PARTS_MAX + 1);
    base_http_body part = upload->body;
    bool ok = true;
    base_buffer_printf(&upload->parts, "<CompleteMultipartUpload>");
    for (unsigned number = 1; ok && (number == 1 || part.offset < total);
         number++, part.offset += step) {
        part.size = BASE_MIN(step, total - part.offset);
        ok = send_part(s3, upload, number, &part, err);
    }
    base_buffer_printf(&upload->parts, "</CompleteMultipartUpload>");
    return ok;
}

bool sink_upload_prepare(const sink_s3 *s3, sink_upload *upload, const char *path, const char *key,
                         const sink_fence *fence, base_error *err)
{
    *upload = (sink_upload){base_strdup(path), base_strdup(key)};
    if (!base_http_file_body(upload->path, &upload->body, err)) {
        return false;
    }
    if (upload->body.size <= PART_BYTES && (!fence || fence->arriving)) {
        return true;
    }
    /* MinIO lists unfinished uploads only by their whole key, so tidying would miss them. */
    return (fence || sink_uploads_abort(s3, key, NULL, err)) && begin(s3, upload, err) &&
           send_parts(s3, upload, err);
}

bool sink_upload_finish(const sink_s3 *s3, sink_upload *upload, base_error *err)
{
    const base_http_body parts = {.data = upload->parts.data, .size = upload->parts.size};
    sink_s3_call call = {"PUT", upload->key, .body = &upload->body};
    if (upload->id) {
        call = (sink_s3_call){"POST", upload->key, .body = &parts,
                              .root = "CompleteMultipartUploadResult"};
        sink_query_append(&call.query, "uploadId", upload->id);
    }
    bool ok = sink_s3_send(s3, &call, err);
    const char *etag = sink_xml_text(call.xml, "ETag");
    upload->etag = etag ? base_strdup(etag) : NULL;
    sink_s3_call_free(&call);
    return ok;
}

void sink_upload_free(sink_upload *upload)
{
    free(upload->path);
    free(upload->key);
    free(upload->id);
    free(upload->etag);
    base_buffer_free(&upload->parts);
}

/* Sets *kept if the object has another ETag. */
static bool delete_if(const sink_s3 *s3, const char *key, const char *etag, bool *kept,
                      base_error *err)
{
    sink_s3_call call = {"DELETE", key, .harmless = "PreconditionFailed", .if_match = etag};
    bool ok = sink_s3_send(s3, &call, err);
    *kept = call.excused;
    sink_s3_call_free(&call);
    return ok;
}

bool sink_upload_removal(const sink_s3 *s3, const char *key, const sink_fence *fence,
                         base_error *err)
{
    base_bytes claim = base_bytes_of(fence->claim.text);
    sink_upload upload = {.key = base_strdup(key),
                          .body = {.data = claim.data, .size = claim.size}};
    bool kept = false;
    bool ok = begin(s3, &upload, err) && send_parts(s3, &upload, err) &&
              sink_fence_check(fence, err) && sink_upload_finish(s3, &upload, err) &&
              (upload.etag || BASE_FAIL(err, BASE_UNAVAILABLE, "the store gave no ETag")) &&
              delete_if(s3, key, upload.etag, &kept, err) &&
              (!kept || BASE_FAIL(err, BASE_UNAVAILABLE, "%s changed while it was removed", key));
    sink_upload_free(&upload);
    return ok;
}

/* The check follows the listing, so no upload in it is a later holder's. */
static bool abort_all(const sink_s3 *s3, const char *prefix, const sink_fence *fence, size_t *count,
                      base_error *err)
{
    sink_s3_entries uploads = {0};
    bool ok = sink_s3_list(s3, SINK_S3_UPLOADS, prefix, &uploads, err) &&
              (uploads.count == 0 || sink_fence_check(fence, err));
    for (size_t i = 0; ok && i < uploads.count; i++) {
        char *key = base_format("%s%s", prefix, uploads.items[i].name);
        sink_s3_call call = {"DELETE", key, .harmless = "NoSuchUpload"};
        sink_query_append(&call.query, "uploadId", uploads.items[i].tag);
        ok = sink_s3_send(s3, &call, err);
        sink_s3_call_free(&call);
        free(key);
    }
    *count = uploads.count;
    sink_s3_entries_free(&uploads);
    return ok;
}

bool sink_uploads_abort(const sink_s3 *s3, const char *prefix, const sink_fence *fence,
                        base_error *err)
{
    return abort_all(s3, prefix, fence, &(size_t){0}, err);
}

static bool cannot_fence(const char *lack, base_error *err)
{
    return BASE_FAIL(err, BASE_USAGE,
                     "this store %s, so it could not keep out a former owner; use another store, "
                     "or a single instance without cluster.name",
                     lack);
}

bool sink_uploads_revoke(const sink_s3 *s3, const char *prefix, const char *key,
                         const sink_fence *fence, base_error *err)
{
    sink_upload sample = {.key = base_strdup(key)};
    size_t count = 0;
    bool kept = false;
    bool ok = begin(s3, &sample, err) && abort_all(s3, prefix, fence, &count, err) &&
              sink_fence_check(fence, err) &&
              (count || cannot_fence("does not list unfinished uploads by their folder", err)) &&
              delete_if(s3, key, "\"00000000000000000000000000000000\"", &kept, err) &&
              (kept || cannot_fence("ignores If-Match on a DELETE", err));
    sink_upload_free(&sample);
    return ok;
}
