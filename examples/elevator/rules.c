#include "rules.h"

#include <stdlib.h>

enum { NEVER = INT32_MAX, STOP_TIME = ARRIVE_TIME + DEPART_TIME, NO_CAR = -1 };

typedef struct {
    uint8_t direction, floor;
} call;

static bool is_empty(const car *c)
{
    return c->load == 0 && c->phase != COLLECTING;
}

/* About when a car could reach a call. A loaded one must have room, and be coming that way. */
static int32_t arrival(const car *c, call at)
{
    int distance = abs(c->floor - at.floor);
    bool is_ahead = distance == 0 || (at.floor > c->floor) == (c->direction == UP);
    int32_t time = c->due + distance * FLOOR_TIME;
    if (c->phase != MOVING) time += distance > 0 ? DEPART_TIME : -ARRIVE_TIME;
    if (is_empty(c)) return is_ahead || c->phase != MOVING ? time : time + STOP_TIME + TURN_TIME;
    return is_ahead && c->direction == at.direction && c->load < CAPACITY ? time : NEVER;
}

static int soonest(const panel *view, call at, unsigned free_cars)
{
    int chosen = NO_CAR;
    int32_t earliest = NEVER;
    for (int which = 0; which < CARS; which++) {
        int32_t time = free_cars >> which & 1u ? arrival(&view->cars[which], at) : NEVER;
        if (time < earliest) chosen = which, earliest = time;
    }
    return chosen;
}

/* Lists the unanswered calls: downward ones from the top, then upward ones from the bottom. */
static int list_calls(const panel *view, call *calls)
{
    int count = 0;
    unsigned down = panel_unanswered(view, DOWN), up = panel_unanswered(view, UP);
    for (int floor = FLOORS - 1; down != 0; down &= ~(1u << floor--)) {
        if (has_floor(down, floor)) calls[count++] = (call){ DOWN, (uint8_t)floor };
    }
    for (int floor = 0; up >> floor != 0; floor++) {
        if (has_floor(up, floor)) calls[count++] = (call){ UP, (uint8_t)floor };
    }
    return count;
}

static uint32_t if_allowed(uint32_t action, uint32_t allowed, uint32_t otherwise)
{
    return allowed >> action & 1u ? action : otherwise;
}

/* Gives out the calls in order, and heads for the first that falls to this car. */
static uint32_t dispatch(const panel *view, int which, uint32_t allowed, const call *calls,
                         int count, bool one_call_each)
{
    const car *own = &view->cars[which];
    unsigned free_cars = (1u << CARS) - 1;
    /* Otherwise, in heavy traffic down, nobody would ever be taken up. */
    bool faces_up = own->direction == UP || own->floor == 0;
    if (faces_up && allowed >> (COLLECT + UP) & 1u) return COLLECT + UP;
    for (const call *at = calls; at < calls + count; at++) {
        int chosen = soonest(view, *at, free_cars);
        if (chosen == which) {
            if (at->floor == own->floor) return COLLECT + at->direction;
            return if_allowed(at->floor > own->floor ? GO : GO_DOWN, allowed, PARK);
        }
        if (one_call_each && chosen != NO_CAR && is_empty(&view->cars[chosen])) {
            free_cars &= ~(1u << chosen);
        }
    }
    bool is_leaving_lobby = own->floor == 0 || (own->phase == MOVING && own->direction == UP);
    return is_leaving_lobby && own->floor < 2 * which + 2 ? if_allowed(GO, allowed, PARK) : PARK;
}

static uint32_t carry_on(const car *own, uint32_t allowed)
{
    return if_allowed(COLLECT + own->direction, allowed, GO + own->direction);
}

uint32_t collective(const panel *view, int which, uint32_t allowed)
{
    const car *own = &view->cars[which];
    call calls[2 * FLOORS];
    if (own->load > 0) return carry_on(own, allowed);
    if (allowed >> (COLLECT + own->direction) & 1u) return COLLECT + own->direction;
    return dispatch(view, which, allowed, calls, list_calls(view, calls), false);
}

uint32_t highest_first(const panel *view, int which, uint32_t allowed)
{
    call calls[2 * FLOORS];
    if (view->cars[which].load > 0) return carry_on(&view->cars[which], allowed);
    return dispatch(view, which, allowed, calls, list_calls(view, calls), true);
}

static int32_t pressed(const panel *view, call at)
{
    return view->pressed[at.direction][at.floor];
}

uint32_t longest_first(const panel *view, int which, uint32_t allowed)
{
    call calls[2 * FLOORS];
    if (view->cars[which].load > 0) return carry_on(&view->cars[which], allowed);
    int count = list_calls(view, calls);
    for (int sorted = 1; sorted < count; sorted++) {
        call next = calls[sorted];
        int place = sorted;
        for (; place > 0 && pressed(view, calls[place - 1]) > pressed(view, next); place--) {
            calls[place] = calls[place - 1];
        }
        calls[place] = next;
    }
    return dispatch(view, which, allowed, calls, count, true);
}
