/* Serves /metrics, /healthz and /readyz on a thread of its own, from the service's last overview.
 * So it answers however busy the service is. Confined to the thread that started it. */
#ifndef CLI_METRICS_SERVER_H
#define CLI_METRICS_SERVER_H

#include "service/service.h"

typedef struct cli_metrics cli_metrics;

/* Borrows the options. The caller owns *out, which is NULL on failure. */
BASE_MUST_USE bool cli_metrics_start(const config_options *options, cli_metrics **out,
                                     base_error *err);
/* Accepts NULL. */
void cli_metrics_stop(cli_metrics *metrics);

/* Takes the overview. Each call also shows that the service's loop is turning. */
void cli_metrics_show(cli_metrics *metrics, json_t *overview);

#endif
