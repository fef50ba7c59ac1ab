/* A corridor of 16 places. Action 3 usually moves on, the others go back, and the far end pays. */
#ifndef WORLD_H
#define WORLD_H

#include "check.h"

enum { STATES = 16, ACTIONS = 4, SUCCESSORS = 2, FORWARD = 3 };

static inline surmise_random *seeded(uint32_t seed)
{
    static surmise_word memory[SURMISE_RANDOM_MEMORY_WORDS];
    surmise_random *random;
    CHECK_STATUS(surmise_random_init(seed, memory, sizeof memory - 8, &random),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_random_init(seed, memory, sizeof memory, &random));
    return random;
}

/* Moves `state`, given 32 random bits, and returns the reward. */
static inline float walk(uint32_t *state, uint32_t action, uint32_t bits)
{
    if (action != FORWARD) {
        *state -= *state > 0;
    } else if (*state == STATES - 1) {
        return 1.0f;
    } else if (bits >> 29 != 0) {
        *state += 1;
    }
    return 0.0f;
}

/* The optimal value at discount 0.9: 10 at the far end, and 63/71 of the next place's elsewhere. */
static inline float optimum(uint32_t state)
{
    float value = 10.0f;
    for (; state < STATES - 1; state++) value *= 63.0f / 71.0f;
    return value;
}

static inline surmise_status simulate(void *user, void *state, uint32_t action,
                                      surmise_random *random, surmise_outcome *outcome)
{
    int32_t *calls_left = (int32_t *)user;
    outcome->reward = walk((uint32_t *)state, action, surmise_random_bits(random));
    return --*calls_left == 0 ? SURMISE_NOT_READY : SURMISE_OK;
}

/* A simulator that fails on the call that counts `calls_left` down to 0. */
static inline surmise_simulator corridor(int32_t *calls_left)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    simulator.state_bytes = sizeof(uint32_t);
    simulator.actions = ACTIONS;
    simulator.discount = 0.9f;
    simulator.user = calls_left;
    simulator.step = simulate;
    return simulator;
}

/* Checks that one word less is refused, and then makes the object. */
#define INIT_EXACTLY(init, memory, handle, ...)                                           \
    do {                                                                                  \
        CHECK_STATUS(init(__VA_ARGS__, memory, sizeof memory - sizeof *memory, handle),   \
                     SURMISE_TOO_LITTLE_MEMORY);                                          \
        CHECK_OK(init(__VA_ARGS__, memory, sizeof memory, handle));                       \
    } while (0)

#endif
