#include "cli/metrics/server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <unistd.h>

#include "base/json.h"
#include "base/log.h"
#include "cli/metrics/text.h"
#include "config/parse.h"

enum {
    /* Long, because the loop legitimately blocks while memory is full and a large date is being
     * published, and a restart would only begin that again. */
    STALL_MINUTES_MAX = 60,
    CONNECTIONS_MAX = 64,
    IDLE_SECONDS_MAX = 10,
};

struct cli_metrics {
    const config_options *options;
    struct MHD_Daemon *daemon;
    pthread_mutex_t mutex; /* guards the rest */
    json_t *overview;
    int64_t shown_ms;
};

/* Error messages are left out, because these pages are not authenticated. */
static const char *why_not_ready(const json_t *overview)
{
    if (base_json_text(overview, "outage")) {
        return "an outage; see `zipchain status`";
    }
    size_t index;
    const json_t *table;
    json_array_foreach (json_object_get(overview, "tables"), index, table) {
        if (base_json_text(table, "error")) {
            return "a table is failing; see `zipchain status`";
        }
    }
    return base_json_flag(overview, "surveyed") ? NULL : "starting";
}

static unsigned write_check(const char *trouble, base_buffer *page)
{
    base_buffer_printf(page, "%s\n", trouble ? trouble : "ok");
    return trouble ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
}

static unsigned write_page(cli_metrics *metrics, const char *path, base_buffer *page)
{
    pthread_mutex_lock(&metrics->mutex);
    const json_t *overview = metrics->overview;
    int64_t stalled_ms = base_monotonic_ms() - metrics->shown_ms;
    const char *stall = stalled_ms > STALL_MINUTES_MAX * 60000 ? "stalled" : NULL;
    unsigned status = MHD_HTTP_OK;
    if (strcmp(path, "/metrics") == 0) {
        cli_metrics_write(metrics->options, overview, stalled_ms, page);
    } else if (strcmp(path, "/healthz") == 0) {
        status = write_check(stall, page);
    } else if (strcmp(path, "/readyz") == 0) {
        status = write_check(stall ? stall : why_not_ready(overview), page);
    } else {
        base_buffer_printf(page, "There are /metrics, /healthz and /readyz.\n");
        status = MHD_HTTP_NOT_FOUND;
    }
    pthread_mutex_unlock(&metrics->mutex);
    return status;
}

static enum MHD_Result answer(void *metrics, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    (void)version, (void)upload, (void)upload_size, (void)request;
    base_buffer page = {0};
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    unsigned status = reads ? write_page(metrics, path, &page) : MHD_HTTP_METHOD_NOT_ALLOWED;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(page.size, page.data, MHD_RESPMEM_MUST_FREE);
    BASE_ASSERT(response);
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* libmicrohttpd could do this itself, but would not say why it failed. */
static bool listen_on(const config_address *address, int *fd, base_error *err)
{
    struct addrinfo *found;
    int code = getaddrinfo(address->host, address->port,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code) {
        return BASE_FAIL(err, BASE_FAILED, "%s: %s", address->host, gai_strerror(code));
    }
    *fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
               bind(*fd, found->ai_addr, found->ai_addrlen) == 0 && listen(*fd, SOMAXCONN) == 0) ||
              BASE_FAIL_ERRNO(err, "cannot listen on %s port %s", address->host, address->port);
    if (!ok && *fd >= 0) {
        close(*fd);
    }
    freeaddrinfo(found);
    return ok;
}

bool cli_metrics_start(const config_options *options, cli_metrics **out, base_error *err)
{
    config_address address;
    int fd;
    *out = NULL;
    BASE_ASSERT(config_parse_address(options->metrics_listen, &address));
    if (!listen_on(&address, &fd, err)) {
        return BASE_FAIL_AT(err, "metrics.listen");
    }
    cli_metrics *metrics = base_alloc(1, sizeof *metrics);
    *metrics = (cli_metrics){options, NULL, PTHREAD_MUTEX_INITIALIZER, NULL, base_monotonic_ms()};
    metrics->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, metrics,
        MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS_MAX, MHD_OPTION_END);
    if (!metrics->daemon) {
        free(metrics);
        return BASE_FAIL(err, BASE_FAILED, "metrics.listen: cannot start the server");
    }
    base_log(BASE_LOG_INFO, "serving /metrics on %s port %u", address.host,
             MHD_get_daemon_info(metrics->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    *out = metrics;
    return true;
}

void cli_metrics_stop(cli_metrics *metrics)
{
    if (metrics) {
        MHD_stop_daemon(metrics->daemon);
        json_decref(metrics->overview);
        free(metrics);
    }
}

void cli_metrics_show(cli_metrics *metrics, json_t *overview)
{
    pthread_mutex_lock(&metrics->mutex);
    json_t *old = metrics->overview;
    metrics->overview = overview;
    metrics->shown_ms = base_monotonic_ms();
    pthread_mutex_unlock(&metrics->mutex);
    json_decref(old);
}
