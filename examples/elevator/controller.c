#include "controller.h"

#include <string.h>

#include "rules.h"

/* The futures in one decision, shared among the allowed actions. */
enum { ROLLOUTS = 36 };

/* The budget, in work units. A step of the model takes two. */
enum { UNITS_IN_A_TICK = 200, TICKS_IN_A_DECISION = 36 };

/* The seconds over which a boarding fades from the estimate of traffic. */
#define MEMORY 60.0f

surmise_status controller_init(controller *self, uint32_t seed)
{
    surmise_simulator simulator = model_simulator();
    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    options.seed = seed;
    options.depth = 1;
    options.rollout_steps = UINT32_MAX; /* the model ends each future itself */
    memset(self, 0, sizeof *self);
    return surmise_lookahead_init(&simulator, &options, self->memory, sizeof self->memory,
                                  &self->planner);
}

static void fade(controller *self, int32_t now)
{
    for (; self->faded_until + 1000 <= now; self->faded_until += 1000) {
        for (int kind = 0; kind < TRIP_KINDS; kind++) self->boardings[kind] *= 1.0f - 1.0f / MEMORY;
    }
}

void controller_saw_boarding(controller *self, const panel *view, int which)
{
    fade(self, view->now);
    self->boardings[trip_kind(view->cars[which].direction, view->cars[which].floor)] += 1.0f;
}

void controller_begin(controller *self, const panel *view, int which)
{
    uint32_t allowed = panel_allowed(view, which), choices = 0;
    for (uint32_t action = 0; action < ACTIONS; action++) choices += allowed >> action & 1u;
    self->action = highest_first(view, which, allowed);
    self->ticks_left = 0;
    if (choices == 1) return;

    /* In a quiet building, expect a little of every kind of trip. */
    static const float background[TRIP_KINDS] = { 0.6f, 0.3f, 0.1f };
    model root = { .view = *view, .deciding = which };
    fade(self, view->now);
    for (int kind = 0; kind < TRIP_KINDS; kind++) {
        root.rates[kind] = (self->boardings[kind] + background[kind]) / MEMORY;
    }
    if (surmise_lookahead_set_width(self->planner, 0, ROLLOUTS / choices) == SURMISE_OK &&
        surmise_lookahead_start(self->planner, &root, allowed, self->action) == SURMISE_OK) {
        self->ticks_left = TICKS_IN_A_DECISION;
    }
}

bool controller_tick(controller *self)
{
    surmise_decision decision = SURMISE_DECISION_INIT;
    if (self->ticks_left == 0) return true;
    surmise_status status = surmise_lookahead_run(self->planner, UNITS_IN_A_TICK);
    /* If time runs out, or anything fails, the rule's action stands. */
    self->ticks_left = status == SURMISE_PENDING ? self->ticks_left - 1 : 0;
    if (status == SURMISE_OK && surmise_lookahead_decision(self->planner, &decision) == SURMISE_OK) {
        self->action = decision.action;
    }
    return self->ticks_left == 0;
}
