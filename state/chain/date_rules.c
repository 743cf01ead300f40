#include "state/chain/date_rules.h"

#include "base/map.h"

static uint64_t hash(base_bytes bytes, int64_t first, int64_t second)
{
    const int64_t numbers[] = {first, second};
    return base_hash(bytes, base_hash((base_bytes){(const uint8_t *)numbers, sizeof numbers}, 0));
}

/* The sum does not depend on the order of what is mixed in. */
static void mix(state_day *day, base_bytes bytes, int64_t first, int64_t second)
{
    day->shape += hash(bytes, first, second);
}

static uint32_t find_sole_origin(const state_timeline *timeline, base_date date)
{
    uint32_t sole = STATE_NO_ORIGIN;
    for (uint32_t i = 0; i < timeline->roster->lanes.count; i++) {
        const state_lane *lane = &timeline->roster->lanes.items[i];
        if (lane->imported || state_lane_debut(timeline, i) > date) {
            continue;
        }
        uint32_t origin =
            state_slot_origin(timeline, lane->origin, state_stamp_bytes(&lane->first_stamp));
        if (sole != STATE_NO_ORIGIN && sole != origin) {
            return STATE_NO_ORIGIN;
        }
        sole = origin;
    }
    return sole;
}

static void keep_later(const state_day *day, const state_truncate *truncate,
                       const state_truncate **last)
{
    if (!state_day_closes(day, *last, state_stamp_bytes(&truncate->stamp))) {
        *last = truncate;
    }
}

static void note_truncates(state_day *day)
{
    uint32_t ownerless = day->timeline->roster->ownerless;
    BASE_EACH (truncate, &day->timeline->truncates) {
        if (truncate->date > day->date) {
            continue;
        }
        keep_later(day, truncate,
                   truncate->origin == ownerless ? &day->full_import
                                                 : &day->truncates[truncate->origin]);
        day->sweeps |= truncate->date == day->date;
        mix(day, state_stamp_bytes(&truncate->stamp), truncate->origin, truncate->date);
    }
    if (ownerless != STATE_NO_ORIGIN && day->sole_origin != STATE_NO_ORIGIN) {
        day->truncates[ownerless] = day->truncates[day->sole_origin];
    }
}

/* These change which slot a change goes to, whether it wins, or whether the date is in doubt. */
static void note_log(state_day *day)
{
    const state_timeline *timeline = day->timeline;
    BASE_EACH (statement, &timeline->roster->statements) {
        if (statement->date <= day->date) {
            mix(day, state_stamp_bytes(&statement->stamp), statement->verb, statement->date);
        }
    }
    BASE_EACH (rename, &timeline->renames) {
        day->sweeps |= rename->statement->date == day->date && day->date >= day->tagged_since;
    }
    BASE_EACH (known, &timeline->roster->failovers) {
        if (known->date - 1 <= day->date) {
            mix(day, base_bytes_of("failover"), known->failover.last.clock_us,
                known->failover.first.clock_us);
        }
    }
}

static bool is_incomplete(const state_timeline *timeline, const state_decisions *decisions,
                          base_date date)
{
    return state_is_incomplete(timeline, date) || state_is_in_doubt(decisions, date);
}

static uint64_t shape_of_flags(const state_day *day)
{
    return hash(base_bytes_of("flags"), day->incomplete, day->date >= day->tagged_since);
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
                       .truncates = base_alloc(roster->origins.count, sizeof *day->truncates),
                       .sweeps = date == tagged_since,
                       .incomplete = is_incomplete(timeline, decisions, date),
                       .shape = timeline->options->digest};
    note_truncates(day);
    note_resnapshots(day);
    note_columns(day);
    note_log(day);
    for (uint32_t i = 0; i < roster->lanes.count; i++) {
        base_date debut = state_lane_debut(timeline, i);
        if (debut <= date) {
            mix(day, state_stamp_bytes(&roster->lanes.items[i].first_stamp), i, debut);
        }
    }
    day->shape += shape_of_flags(day);
}

void state_day_update_incomplete(state_day *day)
{
    day->shape -= shape_of_flags(day);
    day->incomplete = is_incomplete(day->timeline, day->decisions, day->date);
    day->shape += shape_of_flags(day);
}

void state_day_free(state_day *day)
{
    state_evolution_free(&day->evolution);
    free(day->truncates);
    free(day->resnapshots.items);
}

bool state_snapshot_missed(const state_snapshot *snapshot, base_bytes stamp)
{
    state_stamp_fields change = state_stamp_read(stamp);
    int64_t start_us = snapshot->start.clock_us;
    /* A transaction that was open during the snapshot has an earlier time but a later position, or
     * in a binlog the same. Positions from before a failover prove nothing, so only recent ones are
     * believed. */
    int order = schema_position_compare(&change.moment.position, &snapshot->start.position);
    bool logged_later = !snapshot->regressed && !(change.flags & STATE_STAMP_SNAPSHOT) &&
                        change.moment.clock_us > start_us - BASE_DAY_MS * 1000 &&
                        (order > 0 || (order == 0 && change.sent_us > start_us));
    return change.moment.clock_us < start_us && !logged_later;
}

bool state_day_has_closed(const state_day *day, uint32_t origin, base_bytes stamp)
{
    BASE_EACH (snapshot, &day->timeline->snapshots) {
        if (snapshot->date == day->date && state_day_covers(day, snapshot->slot_origin, origin) &&
            state_snapshot_missed(snapshot, stamp)) {
            return true;
        }
    }
    return state_day_cuts(day, origin, stamp);
}
