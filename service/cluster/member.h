/* This instance's membership of the cluster's Kafka consumer group, whose assignment says which
 * tables it should own. An assignment may be out of date at any moment, so it only distributes the
 * work; storage/claim.h fences a former owner. Confined to one thread. */
#ifndef SERVICE_CLUSTER_MEMBER_H
#define SERVICE_CLUSTER_MEMBER_H

#include "config/options.h"

typedef struct service_member service_member;

/* Sends no request. The caller owns *out, also after a failure. */
BASE_MUST_USE bool service_member_open(const config_options *options, service_member **out,
                                       base_error *err);
/* Accepts NULL. Leaves the group, so that the others take over at once. */
void service_member_close(service_member *member);

/* Creates the coordination topic if need be, which blocks, and subscribes. May be repeated. */
BASE_MUST_USE bool service_member_join(service_member *member, base_error *err);
/* Polls the group without waiting. True if this instance's assignment has changed. */
bool service_member_poll(service_member *member);

bool service_member_owns(const service_member *member, const char *table);
/* Why it is not in the group, or NULL if it is or nothing has gone wrong. */
const char *service_member_trouble(const service_member *member);

#endif
