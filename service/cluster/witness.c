#include "service/cluster/witness.h"

#include "base/json.h"

enum {
    DATES_TOLD = 32
};

static int compare_latest_first(const void *left, const void *right)
{
    return BASE_ORDER(((const table_date_witnesses *)right)->proves,
                      ((const table_date_witnesses *)left)->proves);
}

static json_t *save_source(const table_source_watermark *source)
{
    BASE_ARRAY(table_date_witnesses) sorted = {0};
    BASE_EACH (witnesses, &source->witnesses) {
        BASE_PUSH(&sorted, *witnesses);
    }
    BASE_SORT(&sorted, compare_latest_first);
    sorted.count = BASE_MIN(sorted.count, DATES_TOLD);
    json_t *saved = json_pack("{sI}", "last_ms", (json_int_t)source->last_record_ms);
    BASE_EACH (witnesses, &sorted) {
        base_json_append(saved, "evidence",
                         json_pack("[iII]", witnesses->proves,
                                   (json_int_t)witnesses->first_record_ms,
                                   (json_int_t)witnesses->last_record_ms));
    }
    free(sorted.items);
    return saved;
}

json_t *service_witnesses_save(const table_watermarks *watermarks)
{
    json_t *saved = json_object();
    BASE_EACH (source, &watermarks->sources) {
        json_object_set_new(saved, (*source)->name, save_source(*source));
    }
    return saved;
}

void service_witnesses_merge(json_t *saved, table_watermarks *watermarks)
{
    const char *name;
    json_t *told, *witnesses;
    json_object_foreach (saved, name, told) {
        table_source_watermark *source = table_watermarks_source(watermarks, name);
        source->last_record_ms =
            BASE_MAX(source->last_record_ms, base_json_integer(told, "last_ms"));
        size_t index;
        json_array_foreach (json_object_get(told, "evidence"), index, witnesses) {
            int proves;
            json_int_t first_ms, last_ms;
            if (json_unpack(witnesses, "[iII]", &proves, &first_ms, &last_ms) == 0) {
                table_watermarks_witness(watermarks, source, proves, first_ms);
                table_watermarks_witness(watermarks, source, proves, last_ms);
            }
        }
    }
}
