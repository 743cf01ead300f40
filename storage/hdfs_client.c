#include "storage/hdfs_client.h"

#include <pwd.h>
#include <unistd.h>

#include "base/json.h"
#include "storage/url.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:[]"

static bool add_namenode(storage_hdfs *hdfs, const char *address, bool secure, base_error *err)
{
    const char *colon = strrchr(address, ':'), *usual_port = secure ? ":9871" : ":9870";
    BASE_PUSH(&hdfs->namenodes,
              base_format("%s://%s%s/webhdfs/v1", secure ? "https" : "http", address,
                          colon && !strchr(colon, ']') ? "" : usual_port));
    return !address[strspn(address, HOST_LETTERS)] ||
           BASE_FAIL(err, BASE_USAGE,
                     "a NameNode is HOST or HOST:PORT; several go in hdfs.namenodes, with commas");
}

/* Chooses as Hadoop's own client does. Without a name, the NameNode would use its anonymous web
 * user, dr.who. */
static const char *choose_user(const storage_hdfs_options *options)
{
    const char *user = storage_setting_or(options->user, "HADOOP_USER_NAME");
    const struct passwd *account = user ? NULL : getpwuid(geteuid());
    return account ? account->pw_name : user;
}

bool storage_hdfs_init(storage_hdfs *hdfs, const char *url, const storage_hdfs_options *options,
                       storage_http_pool *pool, base_error *err)
{
    const char *user = options->kerberos ? NULL : choose_user(options);
    bool secure = url[0] == 's';
    char *authority = storage_url_authority(url);
    *hdfs = (storage_hdfs){pool, .user = user ? base_strdup(user) : NULL};
    pool->credentials = (base_http_credentials){.ca = options->ca, .kerberos = options->kerberos};
    bool ok = options->namenodes.count || add_namenode(hdfs, authority, secure, err);
    BASE_EACH (address, &options->namenodes) {
        ok = ok && add_namenode(hdfs, *address, secure, err);
    }
    free(authority);
    return ok;
}

void storage_hdfs_free(storage_hdfs *hdfs)
{
    base_strings_free(&hdfs->namenodes);
    free(hdfs->user);
}

typedef struct {
    storage_hdfs *hdfs;
    storage_hdfs_call *call;
} exchange;

static json_t *take_member(base_buffer *reply, const char *name)
{
    json_t *whole = json_loadb(base_buffer_text(reply), reply->size, 0, NULL);
    json_t *member = json_incref(json_object_get(whole, name));
    json_decref(whole);
    return member;
}

/* Whether the error is transient. It searches the text, because a standby NameNode's exception may
 * come wrapped in another. */
static bool is_transient(const char *text)
{
    static const char *const names[] = {"StandbyException", "RetriableException",
                                        "SafeModeException", "ObserverRetryOnActiveException"};
    for (size_t i = 0; text && i < BASE_COUNT(names); i++) {
        if (strstr(text, names[i])) {
            return true;
        }
    }
    return false;
}

static const char *explain_status(const storage_attempt *attempt)
{
    if (attempt->status != 401) {
        return attempt->status < 400 ? "this is no whole reply of WebHDFS's" : NULL;
    }
    return attempt->pool->credentials.kerberos
               ? "Kerberos failed; run kinit, or name a keytab in KRB5_CLIENT_KTNAME"
               : "it may need `auth = kerberos` in [hdfs]";
}

/* For a reply that is not the expected one. Succeeds if it says that the path is absent. */
static bool judge_failure(storage_hdfs_call *call, storage_attempt *attempt, base_error *err)
{
    json_t *remote = take_member(&call->reply, "RemoteException");
    const char *name = base_json_text(remote, "exception");
    const char *words = remote ? base_json_text(remote, "message") : explain_status(attempt);
    call->absent = name && strcmp(name, "FileNotFoundException") == 0;
    if (!call->absent) {
        /* A DataNode's URL has a delegation token, which its error message may quote. */
        storage_attempt_fail(attempt, name,
                             words && !strcasestr(words, "delegation") ? words : NULL, err);
        attempt->transient |=
            is_transient(name) || is_transient(words) || (!remote && attempt->status < 300);
    }
    json_decref(remote);
    return call->absent;
}

/* On the next attempt the NameNode may choose another DataNode. */
static bool ask_datanode(storage_hdfs_call *call, storage_attempt *attempt, const char *url,
                         base_error *err)
{
    base_http_request request = {call->method, url, .body = call->body, .anonymous = true};
    if (!storage_attempt_follow(attempt, request, err)) {
        return false;
    }
    call->measured = base_http_header(attempt->http, "Content-Length");
    bool ok = attempt->status == (call->body ? 201 : 200) || judge_failure(call, attempt, err);
    attempt->transient = true;
    return ok;
}

static bool accept_reply(storage_hdfs_call *call, const storage_attempt *attempt)
{
    if (call->moves_data || attempt->status != 200) {
        return false;
    }
    if (call->member) {
        return (call->result = take_member(&call->reply, call->member));
    }
    call->result = take_member(&call->reply, "boolean");
    return call->result || call->reply.size == 0;
}

static bool ask_namenode(const exchange *self, const char *root, storage_attempt *attempt,
                         base_error *err)
{
    storage_hdfs_call *call = self->call;
    base_buffer url = {0};
    base_buffer_printf(&url, "%s", root);
    storage_url_append_path(&url, storage_url_path(call->path));
    base_buffer_printf(&url, "?op=%s%s%s", call->operation, call->query.size ? "&" : "",
                       base_buffer_text(&call->query));
    storage_query_append(&url, "user.name", self->hdfs->user);
    bool ok = storage_attempt_send(
                  attempt, (base_http_request){call->method, base_buffer_text(&url)}, err) &&
              (call->moves_data && attempt->status == 307
                   ? ask_datanode(call, attempt, base_buffer_text(&url), err)
                   : accept_reply(call, attempt) || judge_failure(call, attempt, err));
    base_buffer_free(&url);
    return ok;
}

/* Asks each NameNode in turn. If none serves, the error has what each said. */
static bool send_once(void *context, storage_attempt *attempt, base_error *err)
{
    exchange *self = context;
    storage_hdfs *hdfs = self->hdfs;
    size_t first = atomic_load(&hdfs->active), count = hdfs->namenodes.count;
    base_error earlier;
    for (size_t i = 0; i < count; i++) {
        size_t index = (first + i) % count;
        if (ask_namenode(self, hdfs->namenodes.items[index], attempt, err)) {
            atomic_store(&hdfs->active, index);
            return true;
        }
        if (!attempt->transient) {
            break;
        }
        if (i > 0) {
            base_error_prefix(err, "%.450s; the next NameNode", earlier.message);
        }
        earlier = *err;
    }
    return false;
}

bool storage_hdfs_send(storage_hdfs *hdfs, storage_hdfs_call *call, base_error *err)
{
    return (call->is_ping ? storage_http_pool_ping : storage_http_pool_retry)(
        hdfs->pool, send_once, &(exchange){hdfs, call}, &call->reply, err);
}

void storage_hdfs_call_free(storage_hdfs_call *call)
{
    base_buffer_free(&call->query);
    base_buffer_free(&call->reply);
    json_decref(call->result);
}
