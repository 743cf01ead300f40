/* This instance's place in the cluster's consumer group, which says what tables it is to own. That
 * may be out of date at any moment, so it only shares out the work: what keeps a former owner from
 * writing is storage/claim.h. Confined to one thread. */
#ifndef SERVICE_CLUSTER_MEMBER_H
#define SERVICE_CLUSTER_MEMBER_H

#include "config/options.h"

typedef struct consumer_member consumer_member;

/* Sends no request. The caller owns *out, also after a failure. */
BASE_MUST_USE bool consumer_member_open(const consumer_options *options, consumer_member **out,
                                        base_error *err);
/* Accepts NULL. Leaves the group, so that the others take over at once. */
void consumer_member_close(consumer_member *member);

/* Provides the topic, for which it blocks, and asks to join. May be repeated. */
BASE_MUST_USE bool consumer_member_join(consumer_member *member, base_error *err);
/* Follows the group without waiting. True if this instance's share has changed. */
bool consumer_member_poll(consumer_member *member);

bool consumer_member_owns(const consumer_member *member, const char *table);
/* Why it is not in the group, or NULL if it is or nothing has gone wrong. */
const char *consumer_member_trouble(const consumer_member *member);

#endif
