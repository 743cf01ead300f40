/* Spreads the decoding of a large poll over threads, whichever tables and partitions it has. The
 * consuming thread delivers the records in order from the front, while the crew decodes them from
 * the back. So the result never depends on who decoded what, and a crew that finds no free core
 * costs nothing. Only the consuming thread may call it. */
#ifndef SERVICE_DECODE_POOL_H
#define SERVICE_DECODE_POOL_H

#include "service/scheduler.h"

typedef struct consumer_crew consumer_crew;

/* Borrows the staff, whose client must be open. */
consumer_crew *consumer_crew_new(consumer_staff *staff);
/* Accepts NULL. */
void consumer_crew_free(consumer_crew *crew);

/* Gives the tables what has arrived, or waits up to `wait_ms` for something to. */
void consumer_crew_poll(consumer_crew *crew, int wait_ms);

#endif
