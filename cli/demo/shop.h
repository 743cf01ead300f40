/* A simulated shop: the changes that its database would log in a week. Always the same ones.
 * Pure. */
#ifndef CLI_DEMO_SHOP_H
#define CLI_DEMO_SHOP_H

#include "base/date.h"

/* Days count from zero. */
enum {
    CLI_DEMO_DAYS = 7,
    CLI_DEMO_LATE_DAY = 3,   /* the followed order is delivered, and Kafka hears of it late */
    CLI_DEMO_COUPON_DAY = 4, /* orders gain a column */
    CLI_DEMO_ORDER = 100001, /* the order that the demo follows */
};

typedef struct {
    int64_t id, user_id, cents;
    const char *status, *coupon;
} cli_demo_order;

typedef struct {
    int64_t id, points;
    const char *city;
} cli_demo_user;

typedef struct {
    char op; /* Debezium's: r, c, u or d */
    bool of_user, has_coupon;
    bool ends_snapshot, delayed;
    int64_t time_ms, position;
    union {
        cli_demo_order order;
        cli_demo_user user;
    };
} cli_demo_change;

typedef BASE_ARRAY(cli_demo_change) cli_demo_changes;

/* Appends each day's changes, in the order of the log. The dates are UTC's. */
void cli_demo_simulate(base_date first, cli_demo_changes days[CLI_DEMO_DAYS]);

#endif
