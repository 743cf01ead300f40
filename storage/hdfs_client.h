/* A WebHDFS client for single operations: it finds the active NameNode, follows the redirect to a
 * DataNode, retries, and checks the reply. Any thread may call. */
#ifndef STORAGE_HDFS_CLIENT_H
#define STORAGE_HDFS_CLIENT_H

#include <jansson.h>
#include <stdatomic.h>

#include "storage/http_pool.h"
#include "storage/options.h"

typedef struct {
    storage_http_pool *pool;
    base_strings namenodes; /* the URL of each one's root folder */
    atomic_size_t active;   /* the one that last answered */
    char *user;             /* or NULL */
} storage_hdfs;

/* Free it also after a failure. */
BASE_MUST_USE bool storage_hdfs_init(storage_hdfs *hdfs, const char *url,
                                     const storage_hdfs_options *options, storage_http_pool *pool,
                                     base_error *err);
void storage_hdfs_free(storage_hdfs *hdfs);

/* Zero it, set what the operation needs, and free it after use. */
typedef struct {
    const char *method, *operation, *path; /* the path is a whole URL */
    base_buffer query;
    bool moves_data; /* so a DataNode has to finish it */
    const base_http_body *body;
    const char *member; /* that the reply's JSON must have, or NULL */
    bool is_ping;

    bool absent;   /* the path does not exist, which is no failure */
    bool measured; /* the reply gave its length, so it cannot have been cut short */
    base_buffer reply;
    json_t *result; /* the reply's `member` */
} storage_hdfs_call;

BASE_MUST_USE bool storage_hdfs_send(storage_hdfs *hdfs, storage_hdfs_call *call, base_error *err);
void storage_hdfs_call_free(storage_hdfs_call *call);

#endif
