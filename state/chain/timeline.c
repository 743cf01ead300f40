#include "state/chain/timeline.h"

#include "state/chain/order.h"
#include "state/chain/snapshots.h"

static uint32_t trade(const state_rename *rename, uint32_t origin)
{
    return origin == rename->from ? rename->to : origin == rename->to ? rename->from : origin;
}

uint32_t state_slot_origin(const state_timeline *timeline, uint32_t origin, base_bytes stamp)
{
    for (size_t i = timeline->renames.count; i--;) {
        const state_rename *rename = &timeline->renames.items[i];
        if (trade(rename, origin) != origin &&
            state_roster_compare(timeline->roster, origin,
                                 state_stamp_bytes(&rename->statement->stamp), stamp) < 0) {
            origin = trade(rename, origin);
        }
    }
    return origin;
}

uint32_t state_slot_name(const state_timeline *timeline, uint32_t slot_origin, base_date date)
{
    BASE_EACH (rename, &timeline->renames) {
        slot_origin = rename->statement->date <= date ? trade(rename, slot_origin) : slot_origin;
    }
    return slot_origin;
}

static void find_renames(state_timeline *timeline)
{
    const state_roster *roster = timeline->roster;
    BASE_EACH (statement, &roster->statements) {
        state_rename rename = {state_roster_find_origin(roster, statement->table),
                               state_roster_find_origin(roster, statement->to), statement};
        if (statement->verb != SCHEMA_DDL_RENAME || statement->unsure ||
            rename.from == STATE_NO_ORIGIN || rename.to == STATE_NO_ORIGIN) {
            continue;
        }
        state_rename *at = BASE_PUSH(&timeline->renames, rename);
        for (;
             at > timeline->renames.items &&
             state_roster_compare(roster, rename.from, state_stamp_bytes(&at[-1].statement->stamp),
                                  state_stamp_bytes(&statement->stamp)) > 0;
             at--) {
            at[0] = at[-1];
        }
        *at = rename;
    }
}

static void add_truncate(state_timeline *timeline, state_truncate truncate)
{
    truncate.date = BASE_MAX(truncate.date, timeline->starts[truncate.origin]);
    truncate.origin =
        state_slot_origin(timeline, truncate.origin, state_stamp_bytes(&truncate.stamp));
    BASE_PUSH(&timeline->truncates, truncate);
}

static void add_unlogged(state_timeline *timeline, uint32_t origin,
                         const state_statement *statement)
{
    if (origin != STATE_NO_ORIGIN) {
        BASE_PUSH(&timeline->unlogged,
                  {state_slot_origin(timeline, origin, state_stamp_bytes(&statement->stamp)),
                   BASE_MAX(statement->date, timeline->starts[origin]), statement});
    }
}

static void apply_statement(state_timeline *timeline, const state_statement *statement)
{
    uint32_t from = state_roster_find_origin(timeline->roster, statement->table);
    uint32_t to = state_roster_find_origin(timeline->roster, statement->to);
    if (statement->verb == SCHEMA_DDL_PARTITION || statement->unsure || from == STATE_NO_ORIGIN) {
        add_unlogged(timeline, from, statement);
        add_unlogged(timeline, to, statement);
    } else {
        /* A name that a table takes had no rows left. */
        add_truncate(timeline, (state_truncate){to == STATE_NO_ORIGIN ? from : to, statement->date,
                                                statement->stamp});
    }
}

void state_timeline_init(state_timeline *timeline, const state_roster *roster,
                         const state_options *options)
{
    *timeline = (state_timeline){
        .roster = roster,
        .options = options,
        .start = BASE_DATE_NEVER,
        .starts = base_alloc(roster->origins.count, sizeof *timeline->starts),
        .floors = base_alloc(roster->lanes.count, sizeof *timeline->floors),
        .lane_snapshots = base_alloc(roster->lanes.count, sizeof *timeline->lane_snapshots),
        .retired = base_alloc(roster->origins.count, sizeof *timeline->retired),
    };
    for (size_t i = 0; i < roster->origins.count; i++) {
        timeline->starts[i] = BASE_MAX(options->first_date, roster->loaded);
        timeline->retired[i] =
            base_strings_find(&options->retired, roster->origins.items[i].connector) >= 0;
    }
    if (roster->ownerless != STATE_NO_ORIGIN) {
        timeline->starts[roster->ownerless] = options->first_date;
        timeline->retired[roster->ownerless] = state_has_streamed(roster);
    }
    find_renames(timeline);
    state_find_snapshots(timeline);
    BASE_EACH (snapshot, &timeline->snapshots) {
        const state_stamp *read = &roster->lanes.items[snapshot->last_lane].first_stamp;
        snapshot->slot_origin =
            state_slot_origin(timeline, snapshot->origin, state_stamp_bytes(read));
    }
    BASE_EACH (truncate, &roster->truncates) {
        add_truncate(timeline, *truncate);
    }
    BASE_EACH (statement, &roster->statements) {
        apply_statement(timeline, statement);
    }
    for (uint32_t i = 0; i < roster->lanes.count; i++) {
        const state_lane *lane = &roster->lanes.items[i];
        if (!lane->snapshot) {
            timeline->floors[i] =
                lane->imported ? options->first_date : timeline->starts[lane->origin];
        }
        if (lane->first_date < timeline->floors[i] && timeline->floors[i] != BASE_DATE_NEVER) {
            BASE_PUSH(&timeline->lifted, i);
        }
        timeline->start = BASE_MIN(timeline->start, state_lane_debut(timeline, i));
    }
    if (timeline->start != BASE_DATE_NEVER && options->first_date != BASE_DATE_ALWAYS) {
        timeline->start = options->first_date;
    }
}

void state_timeline_free(state_timeline *timeline)
{
    free(timeline->starts);
    free(timeline->floors);
    free(timeline->retired);
    free(timeline->snapshots.items);
    free(timeline->lifted.items);
    free(timeline->lane_snapshots);
    free(timeline->renames.items);
    free(timeline->truncates.items);
    free(timeline->unlogged.items);
    *timeline = (state_timeline){0};
}

base_date state_lane_debut(const state_timeline *timeline, uint32_t lane)
{
    return BASE_MAX(timeline->roster->lanes.items[lane].first_date, timeline->floors[lane]);
}

static bool is_lifted_from(const state_timeline *timeline, uint32_t lane, base_date filed)
{
    return timeline->roster->lanes.items[lane].first_date <= filed &&
           filed < timeline->floors[lane];
}

bool state_timeline_feeds(const state_timeline *timeline, base_date filed, base_date date)
{
    BASE_EACH (lane, &timeline->lifted) {
        if (timeline->floors[*lane] == date && is_lifted_from(timeline, *lane, filed)) {
            return true;
        }
    }
    return filed == date;
}

base_date state_timeline_last_fed(const state_timeline *timeline, base_date filed)
{
    base_date last = filed;
    BASE_EACH (lane, &timeline->lifted) {
        if (is_lifted_from(timeline, *lane, filed)) {
            last = BASE_MAX(last, timeline->floors[*lane]);
        }
    }
    return last;
}

static base_date snapshot_after(const state_timeline *timeline, uint32_t origin, int64_t record_ms)
{
    BASE_EACH (snapshot, &timeline->snapshots) {
        if (snapshot->origin == origin && snapshot->finished &&
            snapshot->first_record_ms > record_ms) {
            return snapshot->date;
        }
    }
    return BASE_DATE_NEVER;
}

/* The first date from `date` on that was imported whole. */
static base_date full_import_from(const state_roster *roster, base_date date)
{
    base_date first =
        roster->loaded >= date && !roster->loaded_partly ? roster->loaded : BASE_DATE_NEVER;
    BASE_EACH (truncate, &roster->truncates) {
        if (truncate->origin == roster->ownerless && truncate->date >= date) {
            first = BASE_MIN(first, truncate->date);
        }
    }
    return first;
}

base_date state_gap_healed(const state_timeline *timeline, const state_gap *gap)
{
    base_date healed = BASE_DATE_ALWAYS;
    for (uint32_t i = 0; i < timeline->roster->origins.count; i++) {
        if (timeline->roster->origins.items[i].topic == gap->topic && !timeline->retired[i]) {
            healed = BASE_MAX(healed, snapshot_after(timeline, i, gap->until_ms));
        }
    }
    return BASE_MIN(healed == BASE_DATE_ALWAYS ? BASE_DATE_NEVER : healed,
                    full_import_from(timeline->roster, gap->until));
}

const state_gap *state_open_gap(const state_timeline *timeline)
{
    const state_gap *earliest = NULL;
    BASE_EACH (gap, &timeline->roster->gaps) {
        if (!gap->skipped && state_gap_healed(timeline, gap) == BASE_DATE_NEVER &&
            (!earliest || gap->from < earliest->from)) {
            earliest = gap;
        }
    }
    return earliest;
}

bool state_is_incomplete(const state_timeline *timeline, base_date date)
{
    BASE_EACH (gap, &timeline->roster->gaps) {
        if (date >= gap->from && (gap->skipped ? date <= BASE_MAX(gap->from, gap->until)
                                               : date < state_gap_healed(timeline, gap))) {
            return true;
        }
    }
    return false;
}

const state_snapshot *state_unfinished_snapshot(const state_timeline *timeline)
{
    const state_snapshot *earliest = NULL;
    BASE_EACH (snapshot, &timeline->snapshots) {
        if (!snapshot->finished && !timeline->retired[snapshot->origin] &&
            (!earliest || snapshot->date < earliest->date)) {
            earliest = snapshot;
        }
    }
    return earliest;
}
