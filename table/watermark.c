#include "table/watermark.h"

table_source_watermark *table_watermarks_source(table_watermarks *watermarks, const char *name)
{
    BASE_EACH (source, &watermarks->sources) {
        if (strcmp((*source)->name, name) == 0) {
            return *source;
        }
    }
    table_source_watermark *source = base_alloc(1, sizeof *source);
    source->name = base_strdup(name);
    return *BASE_PUSH(&watermarks->sources, source);
}

void table_watermarks_free(table_watermarks *watermarks)
{
    BASE_EACH (source, &watermarks->sources) {
        free((*source)->name);
        free((*source)->witnesses.items);
        free(*source);
    }
    free(watermarks->sources.items);
}

void table_watermarks_witness(table_watermarks *watermarks, table_source_watermark *source,
                              base_date proves, int64_t record_ms)
{
    if (source->witnesses.count == 0 || source->witnesses.items[source->recent].proves != proves) {
        source->recent = source->witnesses.count;
        BASE_EACH (known, &source->witnesses) {
            source->recent = known->proves == proves ? (size_t)(known - source->witnesses.items)
                                                     : source->recent;
        }
    }
    if (source->recent == source->witnesses.count) {
        BASE_PUSH(&source->witnesses,
                  {proves, record_ms, record_ms, watermarks->is_live ? INT64_MAX : 0});
        watermarks->wants_ends = watermarks->is_live;
    }
    table_date_witnesses *witnesses = &source->witnesses.items[source->recent];
    witnesses->first_record_ms = BASE_MIN(witnesses->first_record_ms, record_ms);
    witnesses->last_record_ms = BASE_MAX(witnesses->last_record_ms, record_ms);
}

void table_watermarks_request_ends(table_watermarks *watermarks, int64_t now_ms)
{
    BASE_EACH (source, &watermarks->sources) {
        BASE_EACH (witnesses, &(*source)->witnesses) {
            witnesses->known_ms = BASE_MIN(witnesses->known_ms, now_ms);
        }
    }
    watermarks->wants_ends = false;
}

int64_t table_source_streamed_after(const table_source_watermark *source, int64_t record_ms)
{
    int64_t earliest = INT64_MAX;
    BASE_EACH (witnesses, &source->witnesses) {
        int64_t known = witnesses->first_record_ms > record_ms ? witnesses->first_record_ms
                                                               : witnesses->last_record_ms;
        earliest = known > record_ms ? BASE_MIN(earliest, known) : earliest;
    }
    return earliest == INT64_MAX ? 0 : earliest;
}
