/* Runs the service in this process, for `run` and for the demo. For the main thread. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "config/options.h"

/* Takes the locks and the signals. `until` is BASE_DATE_NEVER for the endless service. */
BASE_MUST_USE bool cli_serve(const config_options *options, base_date until, bool assume_complete,
                             base_error *err);

#endif
