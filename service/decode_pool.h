/* Spreads the decoding of a large poll over threads, whichever tables and partitions it has. The
 * consuming thread decodes and delivers records from the front, while the workers decode slices
 * from the back; it then delivers those too, in order. So the result never depends on who decoded
 * what, and a worker that finds no free core costs nothing. Only the consuming thread may call
 * it. */
#ifndef SERVICE_DECODE_POOL_H
#define SERVICE_DECODE_POOL_H

#include "service/scheduler.h"

typedef struct service_decode_pool service_decode_pool;

/* Borrows the scheduler, whose client must be open. */
service_decode_pool *service_decode_pool_new(service_scheduler *scheduler);
/* Accepts NULL. */
void service_decode_pool_free(service_decode_pool *decode_pool);

/* Gives the tables what has arrived, or waits up to `wait_ms` for something to. */
void service_decode_pool_poll(service_decode_pool *decode_pool, int wait_ms);

#endif
