/* Fenced writes and deletes in S3: a new owner of the table (storage/claim.h) can cancel those that
 * the former owner has not finished.
 *
 * Only an unfinished multipart upload can be cancelled, so even a small file is sent as one. Not
 * every store lists such uploads by prefix, so their IDs are recorded in a file in the claim
 * folder. Parts are invisible until an upload is completed, so a folder's files appear close
 * together. Any thread may call. */
#ifndef STORAGE_S3_UPLOAD_H
#define STORAGE_S3_UPLOAD_H

#include "storage/driver.h"
#include "storage/s3_client.h"

typedef struct {
    char *key;
    char *path; /* of the local file, or NULL to remove the object */

    char *id;
    base_buffer parts; /* the XML that lists them */
} storage_upload;

typedef BASE_ARRAY(storage_upload) storage_uploads;

/* Leaves an empty list. */
void storage_uploads_free(storage_uploads *uploads);

/* Makes the changes in order, and frees the list. The next two functions clean up what a failure
 * leaves in the bucket. */
BASE_MUST_USE bool storage_uploads_commit(const storage_s3 *s3, storage_uploads *uploads,
                                          const storage_fence *fence, base_error *err);

/* Aborts the uploads that a file in a claim folder names, and removes it. */
BASE_MUST_USE bool storage_uploads_revoke(void *s3, const char *path, base_error *err);
/* Aborts the unfinished uploads that the store lists under `prefix`. */
BASE_MUST_USE bool storage_uploads_abort(const storage_s3 *s3, const char *prefix,
                                         const storage_fence *fence, base_error *err);

/* Each is one request, which nothing can revoke. */
BASE_MUST_USE bool storage_s3_put(const storage_s3 *s3, const char *key, const base_http_body *body,
                                  base_error *err);
BASE_MUST_USE bool storage_s3_delete(const storage_s3 *s3, const char *key, base_error *err);

#endif
