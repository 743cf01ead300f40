#include "table/partition.h"

#include <stdio.h>

#include "base/json.h"
#include "base/json_checksum.h"

void consumer_partition_init(consumer_partition *partition, const char *topic, int32_t number)
{
    *partition = (consumer_partition){.topic = base_strdup(topic),
                                      .place = {state_topic_hash(topic), number},
                                      .last.offset = -1,
                                      .newest = BASE_DATE_ALWAYS,
                                      .forgotten = BASE_DATE_ALWAYS,
                                      .lane = CONSUMER_NO_LANE,
                                      .streak = -1};
}

static consumer_marks copy_marks(const consumer_marks *marks)
{
    consumer_marks copy = {base_alloc(marks->count, sizeof *marks->items), marks->count,
                           marks->count};
    for (size_t i = 0; i < marks->count; i++) {
        copy.items[i] = marks->items[i];
    }
    return copy;
}

consumer_partition consumer_partition_copy(const consumer_partition *partition)
{
    consumer_partition copy = *partition;
    copy.topic = base_strdup(partition->topic);
    copy.marks = copy_marks(&partition->marks);
    memset(&copy.steps, 0, sizeof copy.steps);
    BASE_EACH (step, &partition->steps) {
        BASE_PUSH(&copy.steps, *step)->point.marks = copy_marks(&step->point.marks);
    }
    return copy;
}

static void clear_steps(consumer_partition *partition)
{
    BASE_EACH (step, &partition->steps) {
        free(step->point.marks.items);
    }
    partition->steps.count = 0;
}

void consumer_partition_free(consumer_partition *partition)
{
    free(partition->topic);
    free(partition->marks.items);
    clear_steps(partition);
    free(partition->steps.items);
}

void consumer_offsets_free(consumer_offsets *offsets)
{
    BASE_EACH (partition, offsets) {
        consumer_partition_free(partition);
    }
    free(offsets->items);
    *offsets = (consumer_offsets){0};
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

static bool parse_marks(const json_t *saved, consumer_clock *clock, consumer_marks *marks)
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
        BASE_PUSH(marks,
                  {consumer_clock_source(clock, name), log,
                   base_json_date(item, "proved", BASE_DATE_ALWAYS),
                   base_json_integer(item, "proved_ms"), base_json_integer(item, "last_ms")});
    }
    return true;
}

static void tell_clock(consumer_marks *marks, consumer_clock *clock)
{
    BASE_EACH (mark, marks) {
        forget_future(mark, clock);
        mark->source->last_record_ms = BASE_MAX(mark->source->last_record_ms, mark->last_record_ms);
        if (mark->proved != BASE_DATE_ALWAYS) {
            consumer_clock_witness(clock, mark->source, mark->proved, mark->proved_ms);
        }
    }
}

bool consumer_marks_load(const json_t *saved, consumer_clock *clock, consumer_marks *marks)
{
    bool ok = parse_marks(saved, clock, marks);
    tell_clock(marks, clock);
    return ok;
}

/* It borrows the marks. */
static consumer_resume current_point(const consumer_partition *partition)
{
    return (consumer_resume){partition->place.offset, partition->records, partition->logs,
                             partition->last,         partition->marks,   partition->lane,
                             partition->flat};
}

static json_t *save_point(consumer_resume point)
{
    return json_pack("{sI sI sI s[II] so sI sb}", "offset", (json_int_t)point.offset, "records",
                     (json_int_t)point.records, "logs", (json_int_t)point.logs, "last",
                     (json_int_t)point.last.offset, (json_int_t)point.last.timestamp_ms, "marks",
                     consumer_marks_save(&point.marks), "lane", (json_int_t)point.lane, "flat",
                     point.flat);
}

/* The caller frees the marks, also after a failure. */
static bool load_point(const json_t *saved, consumer_clock *clock, consumer_resume *point)
{
    const json_t *lane = json_object_get(saved, "lane"), *last = json_object_get(saved, "last");
    *point = (consumer_resume){
        .offset = base_json_integer(saved, "offset"),
        .records = base_json_integer(saved, "records"),
        .logs = base_json_integer(saved, "logs"),
        .last = {last ? json_integer_value(json_array_get(last, 0)) : -1,
                 json_integer_value(json_array_get(last, 1))},
        .lane = lane ? (uint32_t)json_integer_value(lane) : CONSUMER_NO_LANE,
        .flat = base_json_flag(saved, "flat"),
    };
    return parse_marks(json_object_get(saved, "marks"), clock, &point->marks);
}

static bool move_to(const json_t *saved, consumer_clock *clock, consumer_partition *partition)
{
    consumer_resume point;
    bool ok = load_point(saved, clock, &point);
    partition->begin = BASE_MAX(partition->begin, base_json_integer(saved, "begin"));
    partition->place.offset = BASE_MAX(partition->begin, point.offset);
    partition->records = point.records;
    partition->logs = point.logs;
    partition->last = point.last;
    partition->lane = point.lane;
    partition->flat = point.flat;
    free(partition->marks.items);
    partition->marks = point.marks;
    tell_clock(&partition->marks, clock);
    return ok;
}

void consumer_partition_step(consumer_partition *partition, base_date date, int64_t offset)
{
    consumer_resume point = current_point(partition);
    point.offset = offset;
    point.marks = copy_marks(&point.marks);
    partition->newest = date;
    BASE_PUSH(&partition->steps, {date, point});
}

void consumer_partition_forget(consumer_partition *partition, base_date horizon)
{
    size_t kept = 0;
    BASE_EACH (step, &partition->steps) {
        if (kept || step->date >= horizon) {
            partition->steps.items[kept++] = *step;
        } else {
            partition->forgotten = BASE_MAX(partition->forgotten, step->date);
            free(step->point.marks.items);
        }
    }
    partition->steps.count = kept;
}

/* NULL where the hash of the name will do. */
static json_t *save_topic_number(const consumer_partition *partition)
{
    uint32_t number = partition->place.topic;
    return number == state_topic_hash(partition->topic) ? NULL : json_integer(number);
}

json_t *consumer_partition_save(const consumer_partition *partition)
{
    json_t *steps = json_array();
    BASE_EACH (step, &partition->steps) {
        json_array_append_new(
            steps, json_pack("{si so}", "date", step->date, "point", save_point(step->point)));
    }
    return json_pack("{ss si sI so si si so sI sI sI ss so*}", "topic", partition->topic,
                     "partition", partition->place.partition, "begin", (json_int_t)partition->begin,
                     "point", save_point(current_point(partition)), "newest", partition->newest,
                     "forgotten", partition->forgotten, "steps", steps, "streak",
                     (json_int_t)partition->streak, "open_gap", (json_int_t)partition->open_gap,
                     "lost_after_ms", (json_int_t)partition->lost_after_ms, "topic_id",
                     partition->topic_id.text, "topic_number", save_topic_number(partition));
}

static bool load_steps(const json_t *saved, consumer_clock *clock, consumer_partition *partition)
{
    size_t index;
    const json_t *item;
    json_array_foreach (saved, index, item) {
        consumer_date_start *step =
            BASE_PUSH(&partition->steps, {(base_date)base_json_integer(item, "date")});
        if (!load_point(json_object_get(item, "point"), clock, &step->point)) {
            return false;
        }
    }
    return json_is_array(saved);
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
    return topic && move_to(json_object_get(saved, "point"), clock, partition) &&
           load_steps(json_object_get(saved, "steps"), clock, partition);
}

json_t *consumer_resume_point(const consumer_partition *partition, base_date date)
{
    consumer_resume from = current_point(partition);
    for (size_t i = partition->steps.count; i--;) {
        from = partition->steps.items[i].date > date ? partition->steps.items[i].point : from;
    }
    json_t *point =
        json_pack("{ss so* si sI sI}", "topic", partition->topic, "topic_number",
                  save_topic_number(partition), "partition", partition->place.partition, "begin",
                  (json_int_t)partition->begin, "offset", (json_int_t)partition->begin);
    if (date >= partition->forgotten) {
        json_object_update_new(point, save_point(from));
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
    clear_steps(partition);
    return move_to(point, clock, partition);
}
