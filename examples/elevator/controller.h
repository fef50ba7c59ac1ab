/* A group controller that looks ahead, wrapped round the highest-floor-first rule.
 *
 * For each choice it guesses several sets of hidden queues, tries every allowed action in each,
 * and lets the rule run on for a while. It leaves the rule's own action only for a clear gain. */
#ifndef CONTROLLER_H
#define CONTROLLER_H

#include "model.h"

typedef struct {
    surmise_word memory[SURMISE_LOOKAHEAD_MEMORY_WORDS(sizeof(model), ACTIONS, 1)];
    surmise_lookahead *planner;
    float boardings[TRIP_KINDS]; /* recent ones, fading */
    int32_t faded_until;
    uint32_t ticks_left;
    uint32_t action;             /* the answer so far */
} controller;

/* The controller must not move afterwards. */
surmise_status controller_init(controller *self, uint32_t seed);

/* Tells it that a car's scales felt someone step in. */
void controller_saw_boarding(controller *self, const panel *view, int which);

/* Begins to choose for a car that is due. From here on, `action` is safe to take. */
void controller_begin(controller *self, const panel *view, int which);

/* Does a bounded slice of work, and says whether `action` is final. */
bool controller_tick(controller *self);

#endif
