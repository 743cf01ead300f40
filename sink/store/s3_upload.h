/* Sends a local file to S3 in two steps. The first does the slow part and shows nothing, so that
 * the files of a folder can then appear close together. With a fence even a small file is sent in
 * parts, because only such an upload can be revoked. Any thread may call. */
#ifndef SINK_STORE_S3_UPLOAD_H
#define SINK_STORE_S3_UPLOAD_H

#include "sink/store/driver.h"
#include "sink/store/s3_client.h"

typedef struct {
    char *path, *key;
    base_http_body body;
    char *id;          /* of a multipart upload; without one, the file is sent in one piece */
    base_buffer parts; /* the XML that lists them */
    char *etag;        /* of a multipart upload that is finished, if the store gave it */
} sink_upload;

/* Free the upload also after a failure. What that leaves in the bucket goes with the next upload to
 * the same key, or with sink_uploads_abort. */
BASE_MUST_USE bool sink_upload_prepare(const sink_s3 *s3, sink_upload *upload, const char *path,
                                       const char *key, const sink_fence *fence, base_error *err);
BASE_MUST_USE bool sink_upload_finish(const sink_s3 *s3, sink_upload *upload, base_error *err);
void sink_upload_free(sink_upload *upload);

/* Writes the fence's claim over an object, and deletes it only while it still has that content. A
 * plain deletion could arrive after a later holder has written the key. */
BASE_MUST_USE bool sink_upload_removal(const sink_s3 *s3, const char *key, const sink_fence *fence,
                                       base_error *err);

/* Drops the unfinished uploads whose keys start with `prefix`. */
BASE_MUST_USE bool sink_uploads_abort(const sink_s3 *s3, const char *prefix,
                                      const sink_fence *fence, base_error *err);
/* Does the same, and fails with BASE_USAGE unless the store has what fencing rests on. `key` names
 * an object under the prefix, which is lost if it has not. */
BASE_MUST_USE bool sink_uploads_revoke(const sink_s3 *s3, const char *prefix, const char *key,
                                       const sink_fence *fence, base_error *err);

#endif
