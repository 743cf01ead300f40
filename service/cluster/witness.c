#include "service/cluster/witness.h"

#include "base/json.h"

enum {
    DATES_TOLD = 32
};

static int compare_latest_first(const void *left, const void *right)
{
    return BASE_ORDER(((const consumer_evidence *)right)->proves,
                      ((const consumer_evidence *)left)->proves);
}

static json_t *save_source(const consumer_source *source)
{
    BASE_ARRAY(consumer_evidence) sorted = {0};
    BASE_EACH (evidence, &source->evidence) {
        BASE_PUSH(&sorted, *evidence);
    }
    BASE_SORT(&sorted, compare_latest_first);
    sorted.count = BASE_MIN(sorted.count, DATES_TOLD);
    json_t *saved = json_pack("{sI}", "last_ms", (json_int_t)source->last_record_ms);
    BASE_EACH (evidence, &sorted) {
        base_json_append(saved, "evidence",
                         json_pack("[iII]", evidence->proves, (json_int_t)evidence->first_record_ms,
                                   (json_int_t)evidence->last_record_ms));
    }
    free(sorted.items);
    return saved;
}

json_t *consumer_witnesses_save(const consumer_clock *clock)
{
    json_t *saved = json_object();
    BASE_EACH (source, &clock->sources) {
        json_object_set_new(saved, (*source)->name, save_source(*source));
    }
    return saved;
}

void consumer_witnesses_merge(json_t *saved, consumer_clock *clock)
{
    const char *name;
    json_t *told, *evidence;
    json_object_foreach (saved, name, told) {
        consumer_source *source = consumer_clock_source(clock, name);
        source->last_record_ms =
            BASE_MAX(source->last_record_ms, base_json_integer(told, "last_ms"));
        size_t index;
        json_array_foreach (json_object_get(told, "evidence"), index, evidence) {
            int proves;
            json_int_t first_ms, last_ms;
            if (json_unpack(evidence, "[iII]", &proves, &first_ms, &last_ms) == 0) {
                consumer_clock_witness(clock, source, proves, first_ms);
                consumer_clock_witness(clock, source, proves, last_ms);
            }
        }
    }
}
