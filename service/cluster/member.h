/* This instance's place in the cluster's consumer group, which says what tables it is to own. That
 * may be out of date at any moment, so it only shares out the work: what keeps a former owner from
 * writing is storage/claim.h. Confined to one thread. */
#ifndef SERVICE_CLUSTER_MEMBER_H
#define SERVICE_CLUSTER_MEMBER_H

#include "config/options.h"

typedef struct service_member service_member;

/* Sends no request. The caller owns *out, also after a failure. */
BASE_MUST_USE bool service_member_open(const config_options *options, service_member **out,
                                       base_error *err);
/* Accepts NULL. Leaves the group, so that the others take over at once. */
void service_member_close(service_member *member);

/* Provides the topic, for which it blocks, and asks to join. May be repeated. */
BASE_MUST_USE bool service_member_join(service_member *member, base_error *err);
/* Follows the group without waiting. True if this instance's share has changed. */
bool service_member_poll(service_member *member);

bool service_member_owns(const service_member *member, const char *table);
/* Why it is not in the group, or NULL if it is or nothing has gone wrong. */
const char *service_member_trouble(const service_member *member);

#endif
