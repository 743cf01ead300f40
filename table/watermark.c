#include "table/watermark.h"

consumer_source *consumer_clock_source(consumer_clock *clock, const char *name)
{
    BASE_EACH (source, &clock->sources) {
        if (strcmp((*source)->name, name) == 0) {
            return *source;
        }
    }
    consumer_source *source = base_alloc(1, sizeof *source);
    source->name = base_strdup(name);
    return *BASE_PUSH(&clock->sources, source);
}

void consumer_clock_free(consumer_clock *clock)
{
    BASE_EACH (source, &clock->sources) {
        free((*source)->name);
        free((*source)->evidence.items);
        free(*source);
    }
    free(clock->sources.items);
}

void consumer_clock_witness(consumer_clock *clock, consumer_source *source, base_date proves,
                            int64_t record_ms)
{
    if (source->evidence.count == 0 || source->evidence.items[source->recent].proves != proves) {
        source->recent = source->evidence.count;
        BASE_EACH (known, &source->evidence) {
            source->recent =
                known->proves == proves ? (size_t)(known - source->evidence.items) : source->recent;
        }
    }
    if (source->recent == source->evidence.count) {
        BASE_PUSH(&source->evidence,
                  {proves, record_ms, record_ms, clock->is_live ? INT64_MAX : 0});
        clock->wants_ends = clock->is_live;
    }
    consumer_evidence *evidence = &source->evidence.items[source->recent];
    evidence->first_record_ms = BASE_MIN(evidence->first_record_ms, record_ms);
    evidence->last_record_ms = BASE_MAX(evidence->last_record_ms, record_ms);
}

void consumer_clock_request_ends(consumer_clock *clock, int64_t now_ms)
{
    BASE_EACH (source, &clock->sources) {
        BASE_EACH (evidence, &(*source)->evidence) {
            evidence->known_ms = BASE_MIN(evidence->known_ms, now_ms);
        }
    }
    clock->wants_ends = false;
}

int64_t consumer_source_streamed_after(const consumer_source *source, int64_t record_ms)
{
    int64_t earliest = INT64_MAX;
    BASE_EACH (evidence, &source->evidence) {
        int64_t known = evidence->first_record_ms > record_ms ? evidence->first_record_ms
                                                              : evidence->last_record_ms;
        earliest = known > record_ms ? BASE_MIN(earliest, known) : earliest;
    }
    return earliest == INT64_MAX ? 0 : earliest;
}
