// Finding the words that matter in what a caller typed, in spite of slips.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "request.h"

// The slots are the variables of request.bif, in the order of the policy's state.
constexpr uint32_t slot_count = 5, most_values = REQUEST_HOUR_COUNT;
constexpr uint32_t value_counts[slot_count] = {REQUEST_TO_COUNT, REQUEST_HALF_COUNT,
                                               REQUEST_FROM_COUNT, REQUEST_DAY_COUNT,
                                               REQUEST_HOUR_COUNT};

struct Mention {
    uint32_t value = 0;
    float odds = 0.0f; // for this value against each other; 0 if the slot was not mentioned
};

struct Heard {
    bool yes = false, no = false, bye = false;
    Mention slots[slot_count];
};

// A city with no "from" or "to" fills `open_city`, which is REQUEST_FROM or REQUEST_TO.
Heard hear(const char *utterance, uint32_t open_city);

// A slot's value, as request.bif spells it.
const char *value_name(uint32_t slot, uint32_t value);
