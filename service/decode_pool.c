#include "service/decode_pool.h"

#include <stdatomic.h>

#include "service/receiver.h"

#define SHARED_BYTES_MIN (256 * BASE_KIB) /* less is not worth waking a thread */
#define SLICE_BYTES (16 * BASE_KIB)

typedef struct {
    consumer_crew *crew;
    size_t number; /* of its decoder in each intake */
    base_task task;
    base_arena events;
} hand;

struct consumer_crew {
    consumer_staff *staff;
    consumer_client *client;
    base_pool *threads;
    hand hands[CONSUMER_FOLLOWERS_MAX];
    size_t hand_count;

    /* For the poll at hand. */
    const schema_events **decoded; /* by message; NULL where a hand could not decode it */
    size_t count, slice;
    atomic_ptrdiff_t unclaimed; /* slices, of which the hands take the last */
    atomic_size_t back;         /* the first slice that a hand has taken */
};

static void decode(hand *self, size_t index)
{
    consumer_crew *crew = self->crew;
    consumer_record record;
    const consumer_feed *feed = consumer_client_peek(crew->client, index, &record);
    schema_decoder *decoder = feed ? feed->table->intake.followers[self->number] : NULL;
    schema_events events;
    base_error ignored; /* the intake's own decoder meets it again */
    bool ok = decoder && record.content.value.data &&
              schema_decode(decoder, &record.content, &events, &ignored);
    crew->decoded[index] = ok ? schema_events_keep(events, &self->events) : NULL;
}

static bool claim_slice(consumer_crew *crew)
{
    return atomic_fetch_sub(&crew->unclaimed, 1) > 0;
}

static size_t end_of_slice(const consumer_crew *crew, size_t slice)
{
    return BASE_MIN((slice + 1) * crew->slice, crew->count);
}

static void work(void *context)
{
    hand *self = context;
    consumer_crew *crew = self->crew;
    base_arena_clear(&self->events);
    while (claim_slice(crew)) {
        size_t slice = atomic_fetch_sub(&crew->back, 1) - 1;
        for (size_t i = slice * crew->slice; i < end_of_slice(crew, slice); i++) {
            decode(self, i);
        }
    }
}

static void send_out(consumer_crew *crew, consumer_haul haul)
{
    BASE_EACH (steward, &crew->staff->stewards) {
        if (consumer_steward_is_open(*steward)) {
            consumer_intake_brief(&(*steward)->table.intake, crew->hand_count);
        }
    }
    crew->decoded = base_realloc(crew->decoded, haul.count, sizeof *crew->decoded);
    crew->count = haul.count;
    crew->slice = 1 + haul.count * SLICE_BYTES / haul.bytes;
    crew->back = (haul.count + crew->slice - 1) / crew->slice;
    crew->unclaimed = (ptrdiff_t)crew->back;
    for (size_t i = 0; i < crew->hand_count; i++) {
        base_pool_submit(crew->threads, &crew->hands[i].task);
    }
}

static void call_back(consumer_crew *crew)
{
    base_pool_withdraw(crew->threads);
    while (base_pool_collect(crew->threads, true)) {
    }
}

static void deliver_shared(consumer_crew *crew, const consumer_receiver *receiver)
{
    size_t next = 0;
    for (size_t slice = 0; claim_slice(crew); slice++) {
        for (; next < end_of_slice(crew, slice); next++) {
            consumer_client_deliver(crew->client, next, NULL, receiver);
        }
    }
    call_back(crew);
    for (; next < crew->count; next++) {
        consumer_client_deliver(crew->client, next, crew->decoded[next], receiver);
    }
}

void consumer_crew_poll(consumer_crew *crew, int wait_ms)
{
    const consumer_receiver receiver = consumer_receiver_of(crew->staff);
    consumer_haul haul = consumer_client_take(crew->client, wait_ms);
    crew->staff->polled = haul.moment;
    if (crew->hand_count && haul.bytes >= SHARED_BYTES_MIN) {
        send_out(crew, haul);
        deliver_shared(crew, &receiver);
    } else {
        for (size_t i = 0; i < haul.count; i++) {
            consumer_client_deliver(crew->client, i, NULL, &receiver);
        }
    }
}

consumer_crew *consumer_crew_new(consumer_staff *staff)
{
    consumer_crew *crew = base_alloc(1, sizeof *crew);
    crew->staff = staff;
    crew->client = staff->estate.client;
    /* The consuming thread and librdkafka's keep two cores busy as it is. */
    size_t spare = BASE_MAX(staff->estate.site.options->threads, 2) - 2;
    crew->hand_count = BASE_MIN(spare, CONSUMER_FOLLOWERS_MAX);
    crew->threads = base_pool_new(crew->hand_count, NULL, NULL);
    for (size_t i = 0; i < crew->hand_count; i++) {
        crew->hands[i] = (hand){crew, i, {work, &crew->hands[i]}};
    }
    return crew;
}

void consumer_crew_free(consumer_crew *crew)
{
    if (crew) {
        base_pool_free(crew->threads);
        for (size_t i = 0; i < crew->hand_count; i++) {
            base_arena_free(&crew->hands[i].events);
        }
        free(crew->decoded);
        free(crew);
    }
}
