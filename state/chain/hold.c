#include "state/chain/hold.h"

const char *const state_hold_names[] = {
    "none",           "unreadable", "gap",      "resnapshot",     "too-late", "overlap",
    "type",           "rename",     "settings", "unknown-output", "partial",  "diverged",
    "missing-output",
};

const char *const state_choice_names[] = {"none", "retry", "skip", "full"};

state_choice state_decided(const state_decisions *decisions, state_hold_code code, base_date date)
{
    BASE_EACH (decision, decisions) {
        if (decision->code == code && decision->date == date) {
            return decision->choice;
        }
    }
    return STATE_CHOICE_NONE;
}
