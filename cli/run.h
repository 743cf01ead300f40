/* Runs the service in this process, for `run` and for the demo. For the main thread. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "config/options.h"

/* Takes the state's lock and the output's lease, and handles SIGTERM and SIGINT. `until` is
 * BASE_DATE_NEVER to run until stopped. */
BASE_MUST_USE bool cli_serve(const config_options *options, base_date until, bool assume_complete,
                             base_error *err);

#endif
