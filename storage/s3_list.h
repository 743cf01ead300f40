/* S3's listings, through all their pages. Any thread may call. */
#ifndef STORAGE_S3_LIST_H
#define STORAGE_S3_LIST_H

#include "storage/s3_client.h"

typedef enum {
    STORAGE_S3_OBJECTS,  /* at any depth */
    STORAGE_S3_CHILDREN, /* objects, and the prefixes that end in the next slash */
    STORAGE_S3_UPLOADS,  /* that are unfinished */
} storage_s3_listing;

typedef struct {
    char *name; /* the key after the prefix */
    char *tag;  /* an object's ETag, an upload's ID, or empty */
} storage_s3_entry;

typedef BASE_ARRAY(storage_s3_entry) storage_s3_entries;

/* Free the entries also after a failure. */
BASE_MUST_USE bool storage_s3_list(const storage_s3 *s3, storage_s3_listing listing,
                                   const char *prefix, storage_s3_entries *entries,
                                   base_error *err);
void storage_s3_entries_free(storage_s3_entries *entries);

#endif
