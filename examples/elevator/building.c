#include "building.h"

#include <string.h>

#include "surmise.h"

enum { PERIOD = HOUR / 12, ARRIVAL_GRID = 10 };

/* Arrivals for each upper floor in each five minutes: 756 in the hour. */
static const uint8_t profile[] = { 1, 2, 4, 4, 18, 12, 8, 7, 18, 5, 3, 2 };

/* For each 100 of those: trips to the lobby, from it, and between upper floors. */
static const uint8_t shares[TRAFFIC_KINDS][3] = { { 100, 0, 5 }, { 0, 100, 5 }, { 45, 45, 10 } };

/* Erlang of order 20, cut to between 0.6 and 6 seconds. Integers keep it the same on any chip. */
static int32_t draw_transfer(surmise_random *random)
{
    int32_t time = 0;
    for (int stages = 20; stages > 0; time++) {
        stages -= surmise_random_below(random, TRANSFER_TIME / 20) == 0;
    }
    return time < 600 ? 600 : time > 6000 ? 6000 : time;
}

void building_init(building *self, traffic kind, uint32_t seed)
{
    surmise_word memory[SURMISE_RANDOM_MEMORY_WORDS];
    surmise_random *random = NULL;
    surmise_random_init((uint64_t)kind << 32 | seed, memory, sizeof memory, &random);
    memset(self, 0, sizeof *self);
    for (int which = 0; which < CARS; which++) self->view.cars[which].phase = STANDING;

    const uint8_t *share = shares[kind];
    for (int32_t time = 0; time < HOUR && self->count < MOST_PASSENGERS; time += ARRIVAL_GRID) {
        uint32_t trips = profile[time / PERIOD] * (FLOORS - 1);
        uint32_t draw = surmise_random_below(random, 100 * (PERIOD / ARRIVAL_GRID)) / trips;
        if (draw >= (uint32_t)(share[0] + share[1] + share[2])) continue;
        uint8_t upper = 1 + surmise_random_below(random, FLOORS - 1);
        uint8_t other = 1 + (upper + surmise_random_below(random, FLOORS - 2)) % (FLOORS - 1);
        bool to_lobby = draw < share[0], from_lobby = !to_lobby && draw - share[0] < share[1];
        self->passengers[self->count++] = (passenger){
            .arrival = time,
            .boarding = -1,
            .transfer = draw_transfer(random),
            .origin = from_lobby ? 0 : upper,
            .destination = to_lobby ? 0 : other,
            .car = -1,
        };
    }
}

static int heading(const passenger *p)
{
    return p->destination > p->origin ? UP : DOWN;
}

static passenger *first_waiting(building *self, int direction, int floor)
{
    for (passenger *p = self->passengers + self->oldest; p < self->passengers + self->arrived; p++) {
        if (p->boarding < 0 && p->origin == floor && heading(p) == direction) return p;
    }
    return NULL;
}

static void transfer(building *self, int which, const passenger *p)
{
    self->view.cars[which].due = self->view.now + TRANSFER_TIME;
    self->due[which] = self->view.now + p->transfer;
}

static bool board_one(building *self, int which)
{
    car *c = &self->view.cars[which];
    passenger *p = first_waiting(self, c->direction, c->floor);
    if (!p || c->load == CAPACITY) return false;
    p->boarding = self->view.now;
    p->car = (int8_t)which;
    c->load++;
    c->stops |= 1u << p->destination;
    if (!first_waiting(self, c->direction, c->floor)) self->view.lit[c->direction] &= ~(1u << c->floor);
    transfer(self, which, p);
    return true;
}

static bool unload_one(building *self, int which)
{
    car *c = &self->view.cars[which];
    for (passenger *p = self->passengers + self->oldest; p < self->passengers + self->arrived; p++) {
        if (p->car != which || p->destination != c->floor) continue;
        p->car = -1;
        c->load--;
        self->delivered++;
        transfer(self, which, p);
        return true;
    }
    return false;
}

static void pass_time(building *self, int32_t until)
{
    self->view.now = until;
    for (; self->arrived < self->count; self->arrived++) {
        const passenger *p = &self->passengers[self->arrived];
        if (p->arrival > until) break;
        panel_press(&self->view, heading(p), p->origin, p->arrival);
    }
    for (; self->oldest < self->arrived; self->oldest++) {
        const passenger *p = &self->passengers[self->oldest];
        if (p->boarding < 0 || p->car >= 0) break;
    }
}

event building_advance(building *self)
{
    while (self->delivered < self->count) {
        int which = 0;
        for (int other = 1; other < CARS; other++) {
            if (self->due[other] < self->due[which]) which = other;
        }
        car *c = &self->view.cars[which];
        pass_time(self, self->due[which]);
        if (panel_stop_for_riders(&self->view, which)) {
            self->due[which] = c->due;
        } else if (c->phase == COLLECTING && board_one(self, which)) {
            return (event){ BOARDED, which };
        } else if (c->phase != UNLOADING || !unload_one(self, which)) {
            if (c->phase != MOVING) c->phase = STANDING;
            c->due = self->view.now;
            return (event){ MUST_CHOOSE, which };
        }
    }
    return (event){ FINISHED, 0 };
}

bool building_command(building *self, int which, uint32_t action)
{
    if (action >= ACTIONS || !(panel_allowed(&self->view, which) >> action & 1u)) return false;
    panel_start(&self->view, which, action);
    self->due[which] = self->view.cars[which].due;
    return true;
}

int building_waiting(const building *self, int floor)
{
    int people = 0;
    for (int index = self->oldest; index < self->arrived; index++) {
        people += self->passengers[index].boarding < 0 && self->passengers[index].origin == floor;
    }
    return people;
}
