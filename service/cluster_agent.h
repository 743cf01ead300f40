/* The service's dealings with its cluster: it joins the group, tells the other instances how its
 * tables stand and what witnesses it has seen, and takes in theirs. Confined to the consuming
 * thread. */
#ifndef SERVICE_CLUSTER_AGENT_H
#define SERVICE_CLUSTER_AGENT_H

#include "service/cluster/status_reader.h"
#include "service/cluster/status_writer.h"
#include "service/scheduler.h"

/* Does nothing while it is zeroed. */
typedef struct {
    consumer_member *member;
    consumer_board *board;
    consumer_poster poster;
    char *instance;
    json_t *heard; /* the report that was last stored for each table of another instance */
    bool joined, troubled;
    int64_t due_ms; /* on the steady clock */
} consumer_envoy;

/* Gives the estate its member. The envoy must not move afterwards. Stop it also after a failure. */
BASE_MUST_USE bool consumer_envoy_start(consumer_envoy *envoy, consumer_estate *estate,
                                        base_error *err);
/* Call it once Kafka has been surveyed. True if this instance's share has changed. */
bool consumer_envoy_tend(consumer_envoy *envoy, consumer_staff *staff);
/* Call it once the tables are saved, and the others take them over. */
void consumer_envoy_stop(consumer_envoy *envoy, consumer_staff *staff);

#endif
