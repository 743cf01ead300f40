/* Hands what a poll delivers to the tables. Each partition was started with its feed as the owner.
 * Confined to the consuming thread. */
#ifndef SERVICE_RECEIVER_H
#define SERVICE_RECEIVER_H

#include "service/scheduler.h"

/* Borrows the staff. */
consumer_receiver consumer_receiver_of(consumer_staff *staff);

#endif
