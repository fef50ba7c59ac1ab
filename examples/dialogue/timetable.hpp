// An invented timetable for one line, from Boston to Washington.
#pragma once

#include <stdint.h>

#include "request.h"

struct Train {
    int leaves, arrives; // minutes after midnight, running past it on a late train
};

// The first train between two cities that leaves at or after a minute of a day, or `leaves` of -1.
inline Train next_train(uint32_t from, uint32_t to, uint32_t day, int earliest)
{
    // Minutes from Boston, in the order of request.bif.
    constexpr int places[REQUEST_FROM_COUNT] = {0, 330, 400, 440, 40};
    constexpr int length = 440, first = 5 * 60 + 15, last = 17 * 60 + 15;
    int interval = day >= REQUEST_DAY_SATURDAY ? 180 : 90;
    bool is_southbound = places[to] > places[from];
    int offset = is_southbound ? places[from] : length - places[from];
    int duration = is_southbound ? places[to] - places[from] : places[from] - places[to];
    for (int start = first; start <= last; start += interval) {
        if (start + offset >= earliest) return {start + offset, start + offset + duration};
    }
    return {-1, -1};
}
