/* Sends the simulated week through the broker and the service, and prints each date as it is
 * published. For the main thread. */
#ifndef CLI_DEMO_WEEK_H
#define CLI_DEMO_WEEK_H

#include "cli/demo/broker.h"
#include "config/options.h"

BASE_MUST_USE bool cli_demo_play(cli_demo_broker *broker, const config_options *options,
                                 base_date first, base_error *err);

#endif
