/* S3's listings, through all their pages. Any thread may call. */
#ifndef STORAGE_S3_LIST_H
#define STORAGE_S3_LIST_H

#include "storage/s3_client.h"

typedef enum {
    SINK_S3_OBJECTS,  /* at any depth */
    SINK_S3_CHILDREN, /* objects, and the prefixes that end in the next slash */
    SINK_S3_UPLOADS,  /* that are unfinished */
} sink_s3_listing;

typedef struct {
    char *name; /* the key after the prefix */
    char *tag;  /* an object's ETag, an upload's ID, or empty */
} sink_s3_entry;

typedef BASE_ARRAY(sink_s3_entry) sink_s3_entries;

/* Free the entries also after a failure. */
BASE_MUST_USE bool sink_s3_list(const sink_s3 *s3, sink_s3_listing listing, const char *prefix,
                                sink_s3_entries *entries, base_error *err);
void sink_s3_entries_free(sink_s3_entries *entries);

#endif
