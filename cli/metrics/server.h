/* Serves /metrics, /healthz and /readyz on a thread of its own, from the status that the service
 * last handed over, so it answers however busy the service is. Confined to the thread that started
 * it. */
#ifndef CLI_METRICS_SERVER_H
#define CLI_METRICS_SERVER_H

#include "service/service.h"

typedef struct cli_metrics cli_metrics;

/* Borrows the options. The caller owns *out, which is NULL on failure. */
BASE_MUST_USE bool cli_metrics_start(const config_options *options, cli_metrics **out,
                                     base_error *err);
/* Accepts NULL. */
void cli_metrics_stop(cli_metrics *metrics);

/* Takes ownership of the overview. Each call also tells /healthz that the service's loop is
 * alive. */
void cli_metrics_show(cli_metrics *metrics, json_t *overview);

#endif
