/* How cars move. The building and the controller's model of it both use this. */
#include "panel.h"

void panel_press(panel *view, int direction, int floor, int32_t time)
{
    if (!has_floor(view->lit[direction], floor)) view->pressed[direction][floor] = time;
    view->lit[direction] |= 1u << floor;
}

unsigned panel_unanswered(const panel *view, int direction)
{
    unsigned calls = view->lit[direction];
    for (const car *c = view->cars; c < view->cars + CARS; c++) {
        if (c->phase == COLLECTING && c->direction == direction) calls &= ~(1u << c->floor);
    }
    return calls;
}

static bool may_collect(const panel *view, const car *c, int direction)
{
    return c->load < CAPACITY && has_floor(view->lit[direction], c->floor) &&
           has_floor(panel_unanswered(view, direction), c->floor);
}

uint32_t panel_allowed(const panel *view, int which)
{
    const car *c = &view->cars[which];
    if (c->load > 0) {
        uint32_t go = 1u << (GO + c->direction), collect = 1u << (COLLECT + c->direction);
        if (!may_collect(view, c, c->direction)) return go;
        /* People walk through doors that are open. */
        return c->phase == MOVING ? go | collect : collect;
    }
    uint32_t allowed = 1u << PARK;
    for (int direction = UP; direction <= DOWN; direction++) {
        bool has_room = direction == UP ? c->floor < FLOORS - 1 : c->floor > 0;
        bool may_head = c->phase != MOVING || c->direction == direction;
        if (has_room && may_head) allowed |= 1u << (GO + direction);
        if (may_collect(view, c, direction)) allowed |= 1u << (COLLECT + direction);
    }
    return allowed;
}

void panel_start(panel *view, int which, uint32_t action)
{
    car *c = &view->cars[which];
    bool is_moving = c->phase == MOVING;
    if (action == PARK) {
        c->due = view->now + (is_moving ? ARRIVE_TIME : PARK_TIME);
        c->phase = STANDING;
        return;
    }
    uint8_t direction = action % 2;
    c->due = view->now + (direction == c->direction ? 0 : TURN_TIME);
    c->direction = direction;
    if (action >= COLLECT) {
        c->due += is_moving ? ARRIVE_TIME : 0;
        c->phase = COLLECTING;
    } else {
        c->due += FLOOR_TIME + (is_moving ? 0 : DEPART_TIME);
        c->floor += direction == UP ? 1 : -1;
        c->phase = MOVING;
    }
}

bool panel_stop_for_riders(panel *view, int which)
{
    car *c = &view->cars[which];
    if (c->phase != MOVING || !has_floor(c->stops, c->floor)) return false;
    c->stops &= ~(1u << c->floor);
    c->due = view->now + ARRIVE_TIME;
    c->phase = UNLOADING;
    return true;
}
