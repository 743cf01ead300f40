/* librdkafka's embedded mock broker, on loopback, and a producer that feeds it. For the main
 * thread. */
#ifndef CLI_DEMO_BROKER_H
#define CLI_DEMO_BROKER_H

#include "cli/demo/shop.h"

#define CLI_DEMO_ORDERS_TOPIC "mysql.shop.orders"
#define CLI_DEMO_USERS_TOPIC "mysql.shop.users"

typedef struct cli_demo_broker cli_demo_broker;

/* The caller owns *out, also after a failure. */
BASE_MUST_USE bool cli_demo_broker_start(cli_demo_broker **out, base_error *err);
/* Accepts NULL. */
void cli_demo_broker_free(cli_demo_broker *broker);

const char *cli_demo_broker_address(const cli_demo_broker *broker);

/* Returns once the broker has the changes. No record's timestamp is before `earliest_ms`. */
BASE_MUST_USE bool cli_demo_broker_send(cli_demo_broker *broker, const cli_demo_changes *changes,
                                        int64_t earliest_ms, base_error *err);

#endif
