/* Single WebHDFS operations: sent to whichever NameNode is active, taken on to a DataNode,
 * repeated, and their replies judged. Any thread may call. */
#ifndef STORAGE_HDFS_CLIENT_H
#define STORAGE_HDFS_CLIENT_H

#include <jansson.h>
#include <stdatomic.h>

#include "storage/http_pool.h"
#include "storage/options.h"

typedef struct {
    sink_link *link;
    base_strings namenodes; /* the URL of each one's root folder */
    atomic_size_t active;   /* the one that last answered */
    char *user;             /* or NULL */
} sink_hdfs;

/* Free it also after a failure. */
BASE_MUST_USE bool sink_hdfs_init(sink_hdfs *hdfs, const char *url,
                                  const sink_hdfs_options *options, sink_link *link,
                                  base_error *err);
void sink_hdfs_free(sink_hdfs *hdfs);

/* Zero it, set what the operation needs, and free it after use. */
typedef struct {
    const char *method, *operation, *path; /* the path is a whole URL */
    base_buffer query;
    bool moves_data; /* so a DataNode has to finish it */
    const base_http_body *body;
    const char *member; /* that the reply's JSON must have, or NULL */
    bool probes;

    bool absent;   /* the path is, which is no failure */
    bool measured; /* the reply gave its length, so it cannot have been cut short */
    base_buffer reply;
    json_t *result; /* that member */
} sink_hdfs_call;

BASE_MUST_USE bool sink_hdfs_send(sink_hdfs *hdfs, sink_hdfs_call *call, base_error *err);
void sink_hdfs_call_free(sink_hdfs_call *call);

#endif
