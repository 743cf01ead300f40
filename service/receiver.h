/* Hands what a poll delivers to the tables. Each partition was started with its partition reader as
 * the owner. Confined to the consuming thread. */
#ifndef SERVICE_RECEIVER_H
#define SERVICE_RECEIVER_H

#include "service/scheduler.h"

/* Borrows the scheduler. */
consumer_receiver service_receiver_of(service_scheduler *scheduler);

#endif
