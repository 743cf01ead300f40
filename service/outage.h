/* The outage of a broker, the registry or the store that the service is in, kept on disk for
 * `status`. Confined to the consuming thread. */
#ifndef SERVICE_OUTAGE_H
#define SERVICE_OUTAGE_H

#include "config/options.h"

typedef struct {
    const consumer_options *options;
    char *cause;      /* the latest, or NULL */
    int64_t since_ms; /* on the steady clock */
    int64_t logged_ms;
} consumer_outage;

void consumer_outage_init(consumer_outage *outage, const consumer_options *options);
void consumer_outage_note(consumer_outage *outage, const char *cause);
/* Ends the outage unless something is still `troubled`. */
void consumer_outage_update(consumer_outage *outage, bool troubled);
void consumer_outage_free(consumer_outage *outage);

/* The cause that a service last stored, or NULL. The caller owns it. */
char *consumer_outage_load(const consumer_options *options);

#endif
