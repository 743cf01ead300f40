#include "consumer/table/partition.h"

#include <stdio.h>

#include "base/json.h"
#include "base/seal.h"

void consumer_partition_init(consumer_partition *partition, const char *topic, int32_t number)
{
    *partition = (consumer_partition){.topic = base_strdup(topic),
                                      .place = {state_topic_hash(topic), number},
                                      .last.offset = -1,
                                      .newest = BASE_DATE_ALWAYS,
                                      .forgotten = BASE_DATE_ALWAYS,
                                      .steps = json_array(),
                                      .lane = CONSUMER_NO_LANE,
                                      .streak = -1};
}

void consumer_partition_free(consumer_partition *partition)
{
    free(partition->topic);
    free(partition->marks.items);
    json_decref(partition->steps);
}

static bool is_taken(consumer_partition *const *partitions, size_t count, uint32_t number)
{
    for (size_t i = 0; i < count; i++) {
        if (partitions[i]->place.topic == number) {
            return true;
        }
    }
    return number == 0;
}

uint32_t consumer_topic_number(consumer_partition *const *partitions, size_t count,
                               const char *topic)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(partitions[i]->topic, topic) == 0) {
            return partitions[i]->place.topic;
        }
    }
    uint32_t number = state_topic_hash(topic);
    while (is_taken(partitions, count, number)) {
        number++;
    }
    return number;
}

uint32_t consumer_point_topic_number(const json_t *point, const char *topic)
{
    const json_t *number = json_object_get(point, "topic_number");
    return number ? (uint32_t)json_integer_value(number) : state_topic_hash(topic);
}

consumer_mark *consumer_marks_find(const consumer_marks *marks, const consumer_source *source)
{
    BASE_EACH (mark, marks) {
        if (mark->source == source) {
            return mark;
        }
    }
    return NULL;
}

consumer_mark *consumer_marks_need(consumer_marks *marks, consumer_source *source)
{
    consumer_mark *mark = consumer_marks_find(marks, source);
    return mark ? mark : BASE_PUSH(marks, {source, .proved = BASE_DATE_ALWAYS});
}

json_t *consumer_marks_save(const consumer_marks *marks)
{
    json_t *saved = json_array();
    BASE_EACH (mark, marks) {
        json_t *item =
            json_pack("{ss so sI sI}", "source", mark->source->name, "proved",
                      base_json_of_date(mark->proved), "proved_ms", (json_int_t)mark->proved_ms,
                      "last_ms", (json_int_t)mark->last_record_ms);
        state_mark_save(&mark->log, item);
        json_array_append_new(saved, item);
    }
    return saved;
}

/* Format 1 of the state let a record from the future raise a mark. */
static void forget_future(consumer_mark *mark, const consumer_clock *clock)
{
    int64_t limit_ms = base_wall_ms() + clock->grace_ms + BASE_DAY_MS;
    if (mark->log.moment.clock_us / 1000 > limit_ms) {
        mark->log.moment.clock_us = mark->log.streamed_us = 0;
    }
    if (mark->last_record_ms > limit_ms) {
        mark->last_record_ms = 0;
        mark->proved = mark->proved_ms > limit_ms ? BASE_DATE_ALWAYS : mark->proved;
    }
}

bool consumer_marks_load(const json_t *saved, consumer_clock *clock, consumer_marks *marks)
{
    size_t index;
    const json_t *item;
    marks->count = 0;
    json_array_foreach (saved, index, item) {
        const char *name = base_json_text(item, "source");
        state_mark log;
        if (!name || !state_mark_load(item, &log)) {
            return false;
        }
        consumer_source *source = consumer_clock_source(clock, name);
        consumer_mark *mark = BASE_PUSH(
            marks, {source, log, base_json_date(item, "proved", BASE_DATE_ALWAYS),
                    base_json_integer(item, "proved_ms"), base_json_integer(item, "last_ms")});
        forget_future(mark, clock);
        source->last_record_ms = BASE_MAX(source->last_record_ms, mark->last_record_ms);
        if (mark->proved != BASE_DATE_ALWAYS) {
            consumer_clock_witness(clock, source, mark->proved, mark->proved_ms);
        }
    }
    return true;
}

static json_t *save_point(const consumer_partition *partition, int64_t offset)
{
    return json_pack("{sI sI sI s[II] so sI sb}", "offset", (json_int_t)offset, "records",
                     (json_int_t)partition->records, "logs", (json_int_t)partition->logs, "last",
                     (json_int_t)partition->last.offset, (json_int_t)partition->last.timestamp_ms,
                     "marks", consumer_marks_save(&partition->marks), "lane",
                     (json_int_t)partition->lane, "flat", partition->flat);
}

static bool load_point(const json_t *point, consumer_clock *clock, consumer_partition *partition)
{
    const json_t *lane = json_object_get(point, "lane"), *last = json_object_get(point, "last");
    partition->begin = BASE_MAX(partition->begin, base_json_integer(point, "begin"));
    partition->place.offset = BASE_MAX(partition->begin, base_json_integer(point, "offset"));
    partition->records = base_json_integer(point, "records");
    partition->logs = base_json_integer(point, "logs");
    partition->last = (consumer_landmark){last ? json_integer_value(json_array_get(last, 0)) : -1,
                                          json_integer_value(json_array_get(last, 1))};
    partition->lane = lane ? (uint32_t)json_integer_value(lane) : CONSUMER_NO_LANE;
    partition->flat = base_json_flag(point, "flat");
    return consumer_marks_load(json_object_get(point, "marks"), clock, &partition->marks);
}

void consumer_partition_step(consumer_partition *partition, base_date date, int64_t offset)
{
    partition->newest = date;
    json_array_append_new(partition->steps, json_pack("{si so}", "date", date, "point",
                                                      save_point(partition, offset)));
}

void consumer_partition_forget(consumer_partition *partition, base_date horizon)
{
    for (const json_t *step; (step = json_array_get(partition->steps, 0)) &&
                             base_json_integer(step, "date") < horizon;) {
        partition->forgotten =
            BASE_MAX(partition->forgotten, (base_date)base_json_integer(step, "date"));
        json_array_remove(partition->steps, 0);
    }
}

json_t *consumer_partition_save(const consumer_partition *partition)
{
    /* The steps are copied, because another thread reads what is saved. */
    json_t *saved = json_pack(
        "{ss si sI so si si so sI sI sI ss}", "topic", partition->topic, "partition",
        partition->place.partition, "begin", (json_int_t)partition->begin, "point",
        save_point(partition, partition->place.offset), "newest", partition->newest, "forgotten",
        partition->forgotten, "steps", json_deep_copy(partition->steps), "streak",
        (json_int_t)partition->streak, "open_gap", (json_int_t)partition->open_gap, "lost_after_ms",
        (json_int_t)partition->lost_after_ms, "topic_id", partition->topic_id.text);
    if (partition->place.topic != state_topic_hash(partition->topic)) {
        json_object_set_new(saved, "topic_number", json_integer(partition->place.topic));
    }
    return saved;
}

bool consumer_partition_load(const json_t *saved, consumer_clock *clock,
                             consumer_partition *partition)
{
    const char *topic = base_json_text(saved, "topic"), *id = base_json_text(saved, "topic_id");
    consumer_partition_init(partition, topic ? topic : "",
                            (int32_t)base_json_integer(saved, "partition"));
    partition->place.topic = consumer_point_topic_number(saved, partition->topic);
    snprintf(partition->topic_id.text, sizeof partition->topic_id.text, "%s", id ? id : "");
    partition->begin = base_json_integer(saved, "begin");
    partition->newest = (base_date)base_json_integer(saved, "newest");
    partition->forgotten = (base_date)base_json_integer(saved, "forgotten");
    partition->streak = base_json_integer(saved, "streak");
    partition->open_gap = (size_t)base_json_integer(saved, "open_gap");
    partition->lost_after_ms = base_json_integer(saved, "lost_after_ms");
    json_decref(partition->steps);
    partition->steps = json_deep_copy(json_object_get(saved, "steps"));
    return topic && json_is_array(partition->steps) &&
           load_point(json_object_get(saved, "point"), clock, partition);
}

json_t *consumer_resume_point(const json_t *saved, base_date date)
{
    const json_t *steps = json_object_get(saved, "steps"), *from = saved;
    for (size_t i = json_array_size(steps); i--;) {
        const json_t *step = json_array_get(steps, i);
        from = base_json_integer(step, "date") > date ? step : from;
    }
    json_t *begin = json_object_get(saved, "begin");
    json_t *point = json_pack("{sO sO* sO sO sO}", "topic", json_object_get(saved, "topic"),
                              "topic_number", json_object_get(saved, "topic_number"), "partition",
                              json_object_get(saved, "partition"), "begin", begin, "offset", begin);
    if (date >= base_json_integer(saved, "forgotten")) {
        json_object_update(point, json_object_get(from, "point"));
    }
    base_seal(point);
    return point;
}

bool consumer_partition_resume(consumer_partition *partition, const json_t *point, base_date date,
                               consumer_clock *clock)
{
    if (point) {
        partition->place.topic = consumer_point_topic_number(point, partition->topic);
    }
    partition->newest = BASE_DATE_ALWAYS;
    partition->forgotten = date;
    partition->streak = -1;
    json_array_clear(partition->steps);
    return load_point(point, clock, partition);
}
