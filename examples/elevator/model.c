#include "model.h"

#include "rules.h"

/* How far each future is simulated. */
enum { HORIZON = 45000 };

/* Arrivals fall on a grid this fine. */
enum { ARRIVAL_GRID = 250 };

/* Steps of different futures fall at different times, so the planner's numbers for each step would
 * not give them the same arrivals. Streams kept in the state do. This is Marsaglia's xorshift. */
static uint32_t next_bits(uint32_t *stream)
{
    *stream ^= *stream << 13;
    *stream ^= *stream >> 17;
    return *stream ^= *stream << 5;
}

static float uniform(uint32_t *stream)
{
    return (float)(next_bits(stream) >> 8) * 0x1p-24f;
}

static float seconds(const model *m, int32_t time)
{
    return (float)(time - m->start) * 0.001f;
}

static void join(model *m, int direction, int floor, int32_t time)
{
    queue *q = &m->queues[direction][floor];
    float arrival = seconds(m, time);
    *q = (queue){ q->people + 1.0f, q->times + arrival, q->squares + arrival * arrival };
    panel_press(&m->view, direction, floor, time);
}

/* A wait of w seconds costs w + w²/30, so that nobody is left for long. */
static float cost(const model *m, const queue *q)
{
    float now = seconds(m, m->view.now), waits = q->people * now - q->times;
    return waits + (now * (waits - q->times) + q->squares) * (1.0f / 30.0f);
}

static float total_rate(const model *m)
{
    return m->rates[DOWN_TRIPS] + m->rates[LOBBY_TRIPS] + m->rates[UP_TRIPS];
}

static void schedule_arrival(model *m)
{
    float chance = total_rate(m) * (ARRIVAL_GRID * 0.001f);
    do {
        m->next_arrival += ARRIVAL_GRID;
    } while (uniform(&m->arrivals) >= chance && m->next_arrival <= m->start + HORIZON);
}

static void admit_arrivals(model *m)
{
    for (; m->next_arrival <= m->view.now; schedule_arrival(m)) {
        float kind = uniform(&m->arrivals) * total_rate(m) - m->rates[DOWN_TRIPS];
        uint32_t bits = next_bits(&m->arrivals);
        if (kind < 0.0f) {
            join(m, DOWN, 1 + bits % (FLOORS - 1), m->next_arrival);
        } else {
            join(m, UP, kind < m->rates[LOBBY_TRIPS] ? 0 : 1 + bits % (FLOORS - 2), m->next_arrival);
        }
    }
}

/* Behind a lit button stands whoever pressed it, and whoever may have come since. */
static void guess_queue(model *m, int direction, int floor)
{
    enum { MOST_SECONDS = 120 };
    static const float floors_sharing[TRIP_KINDS] = { FLOORS - 1, 1, FLOORS - 2 };
    int kind = trip_kind(direction, floor);
    float chance = m->rates[kind] / floors_sharing[kind];
    int32_t pressed = m->view.pressed[direction][floor], time = m->start - 500;
    join(m, direction, floor, pressed);
    for (int second = 0; second < MOST_SECONDS && time > pressed; second++, time -= 1000) {
        if (uniform(&m->arrivals) < chance) join(m, direction, floor, time);
    }
}

/* Each button in a car has a rider. The rest want the lobby, or are spread over the buttons. */
static void guess_riders(model *m, int which)
{
    const car *c = &m->view.cars[which];
    unsigned floors = c->stops | (unsigned)(c->phase == UNLOADING) << c->floor;
    for (int left = c->load; left > 0 && floors != 0; floors = has_floor(floors, 0) ? 1u : floors) {
        for (int floor = FLOORS - 1; floor >= 0 && left > 0; floor--) {
            if (has_floor(floors, floor)) m->riders[which][floor]++, left--;
        }
    }
}

static surmise_status sample_hidden(void *user, void *root, surmise_random *random)
{
    model *m = root;
    (void)user;
    m->arrivals = surmise_random_bits(random) | 1u;
    m->destinations = surmise_random_bits(random) | 1u;
    m->start = m->next_arrival = m->view.now;
    for (int floor = 0; floor < FLOORS; floor++) {
        if (has_floor(m->view.lit[UP], floor)) guess_queue(m, UP, floor);
        if (has_floor(m->view.lit[DOWN], floor)) guess_queue(m, DOWN, floor);
    }
    for (int which = 0; which < CARS; which++) guess_riders(m, which);
    schedule_arrival(m);
    return SURMISE_OK;
}

static void unload(model *m, int which)
{
    car *c = &m->view.cars[which];
    c->due = m->view.now + m->riders[which][c->floor] * TRANSFER_TIME;
    c->load -= m->riders[which][c->floor];
    m->riders[which][c->floor] = 0;
    c->phase = STANDING;
}

/* Takes in as many as fit, and returns the cost of their waits. */
static float board(model *m, int which)
{
    car *c = &m->view.cars[which];
    queue *q = &m->queues[c->direction][c->floor];
    int people = (int)q->people, boarding = people < CAPACITY - c->load ? people : CAPACITY - c->load;
    float left = boarding == people ? 0.0f : (float)(people - boarding) / q->people;
    float paid = cost(m, q) * (1.0f - left);
    *q = (queue){ (float)(people - boarding), q->times * left, q->squares * left };
    if (boarding == people) m->view.lit[c->direction] &= ~(1u << c->floor);
    for (int person = 0; person < boarding; person++) {
        int above = FLOORS - 1 - c->floor;
        int floor = c->direction == DOWN ? 0 : c->floor + 1 + (int)(next_bits(&m->destinations) % above);
        m->riders[which][floor]++;
        c->stops |= 1u << floor;
    }
    c->load += boarding;
    c->due = m->view.now + boarding * TRANSFER_TIME;
    if (boarding == 0) c->phase = STANDING;
    return paid;
}

static float cost_of_those_waiting(const model *m)
{
    float total = 0.0f;
    for (int floor = 0; floor < FLOORS; floor++) {
        total += cost(m, &m->queues[UP][floor]) + cost(m, &m->queues[DOWN][floor]);
    }
    return total;
}

static surmise_status step(void *user, void *state, uint32_t action, surmise_random *random,
                           surmise_outcome *outcome)
{
    model *m = state;
    panel *view = &m->view;
    (void)user, (void)random;
    panel_start(view, m->deciding, action);
    /* With no call anywhere, a parked car would only park again until someone comes. */
    car *parked = &view->cars[m->deciding];
    if (action == PARK && parked->floor > 0 && (view->lit[UP] | view->lit[DOWN]) == 0 &&
        parked->due < m->next_arrival) {
        parked->due = m->next_arrival;
    }
    for (;;) {
        int which = 0;
        for (int other = 1; other < CARS; other++) {
            if (view->cars[other].due < view->cars[which].due) which = other;
        }
        const car *c = &view->cars[which];
        outcome->terminal = c->due >= m->start + HORIZON;
        if (c->due > view->now) view->now = outcome->terminal ? m->start + HORIZON : c->due;
        admit_arrivals(m);
        if (outcome->terminal) {
            outcome->reward -= cost_of_those_waiting(m);
            return SURMISE_OK;
        } else if (c->phase == UNLOADING) {
            unload(m, which);
        } else if (c->phase == COLLECTING) {
            outcome->reward -= board(m, which);
        } else if (!panel_stop_for_riders(view, which)) {
            m->deciding = which;
            outcome->allowed = panel_allowed(view, which);
            if (c->load == 0) return SURMISE_OK;
            /* The rule leaves a loaded car no doubt, so that is not worth a step of its own. */
            panel_start(view, which, highest_first(view, which, outcome->allowed));
        }
    }
}

static surmise_status follow_the_rule(void *user, const void *state, uint32_t allowed,
                                      surmise_random *random, uint32_t *action)
{
    const model *m = state;
    (void)user, (void)random;
    *action = highest_first(&m->view, m->deciding, allowed);
    return SURMISE_OK;
}

surmise_simulator model_simulator(void)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    simulator.state_bytes = sizeof(model);
    simulator.actions = ACTIONS;
    simulator.discount = 1.0f;
    simulator.step = step;
    simulator.rollout_action = follow_the_rule;
    simulator.sample_hidden = sample_hidden;
    return simulator;
}
