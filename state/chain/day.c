#include "state/chain/day.h"

#include "base/map.h"

/* The sum does not depend on the order of what is mixed in. */
static void mix(state_day *day, base_bytes bytes, int64_t first, int64_t second)
{
    const int64_t numbers[] = {first, second};
    day->shape +=
        base_hash(bytes, base_hash((base_bytes){(const uint8_t *)numbers, sizeof numbers}, 0));
}

static uint32_t find_sole_origin(const state_timeline *timeline, base_date date)
{
    uint32_t sole = STATE_NO_ORIGIN;
    for (uint32_t i = 0; i < timeline->roster->lanes.count; i++) {
        const state_lane *lane = &timeline->roster->lanes.items[i];
        if (lane->imported || state_lane_debut(timeline, i) > date) {
            continue;
        }
        if (sole != STATE_NO_ORIGIN && sole != lane->origin) {
            return STATE_NO_ORIGIN;
        }
        sole = lane->origin;
    }
    return sole;
}

static void note_truncates(state_day *day)
{
    const state_roster *roster = day->timeline->roster;
    BASE_EACH (truncate, &roster->truncates) {
        base_date date = state_truncate_date(day->timeline, truncate);
        base_bytes stamp = state_stamp_bytes(&truncate->stamp);
        if (date > day->date) {
            continue;
        }
        for (uint32_t i = 0; i < roster->origins.count; i++) {
            if (state_day_covers(day, truncate->origin, i) &&
                base_bytes_compare(stamp, day->truncated[i]) > 0) {
                day->truncated[i] = stamp;
            }
        }
        day->sweeps |= date == day->date;
        mix(day, stamp, truncate->origin, date);
    }
}

/* An initial snapshot finds rows only where history was imported ahead of it. */
static bool finds_rows(const state_day *day, const state_snapshot *snapshot)
{
    BASE_EACH (lane, &day->timeline->roster->lanes) {
        if (lane->imported && lane->first_date < snapshot->date) {
            return true;
        }
    }
    return !snapshot->initial;
}

static void note_resnapshots(state_day *day)
{
    state_choice choice = state_decided(day->decisions, STATE_HOLD_RESNAPSHOT, day->date);
    BASE_EACH (snapshot, &day->timeline->snapshots) {
        if (snapshot->date == day->date && snapshot->finished && choice != STATE_CHOICE_SKIP &&
            finds_rows(day, snapshot)) {
            BASE_PUSH(&day->resnapshots, snapshot);
            day->sweeps = true;
            mix(day, base_bytes_of("resnapshot"), snapshot->start.clock_us, choice);
        }
    }
}

static void note_columns(state_day *day)
{
    state_evolution_init(&day->evolution, day->timeline);
    day->sweeps |= state_evolution_resets(&day->evolution, day->date);
    day->shape += state_evolution_digest(&day->evolution, day->timeline->roster, day->date);
}

void state_day_init(state_day *day, const state_timeline *timeline,
                    const state_decisions *decisions, base_date tagged_since, base_date date)
{
    const state_roster *roster = timeline->roster;
    *day = (state_day){.timeline = timeline,
                       .decisions = decisions,
                       .date = date,
                       .tagged_since = tagged_since,
                       .sole_origin = find_sole_origin(timeline, date),
                       .truncated = base_alloc(roster->origins.count, sizeof *day->truncated),
                       .sweeps = date == tagged_since,
                       .incomplete = state_is_incomplete(timeline, date),
                       .shape = timeline->options->digest};
    note_truncates(day);
    note_resnapshots(day);
    note_columns(day);
    for (uint32_t i = 0; i < roster->lanes.count; i++) {
        base_date debut = state_lane_debut(timeline, i);
        if (debut <= date) {
            mix(day, state_stamp_bytes(&roster->lanes.items[i].first_stamp), i, debut);
        }
    }
    mix(day, base_bytes_of("flags"), day->incomplete, date >= tagged_since);
}

void state_day_free(state_day *day)
{
    state_evolution_free(&day->evolution);
    free(day->truncated);
    free(day->resnapshots.items);
}

bool state_snapshot_missed(const state_snapshot *snapshot, base_bytes stamp)
{
    state_moment moment = state_stamp_moment(stamp);
    /* A transaction that was open during the snapshot has an earlier time but a later position.
     * Positions from before a failover prove nothing, so only recent ones are believed. */
    bool logged_later = !snapshot->regressed &&
                        moment.clock_us > snapshot->start.clock_us - BASE_DAY_MS * 1000 &&
                        schema_position_compare(&moment.position, &snapshot->start.position) > 0;
    return moment.clock_us < snapshot->start.clock_us && !logged_later;
}
