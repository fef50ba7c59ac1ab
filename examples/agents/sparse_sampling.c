/* A shop decides what to order, with only a simulator of one day's trade. */
#include <stdio.h>

#include "surmise.h"

enum { ACTIONS = 3, DEPTH = 3, CRATE = 3 };

static surmise_status trade(void *user, void *state, uint32_t crates, surmise_random *random,
                            surmise_outcome *outcome)
{
    uint32_t *stock = state, demand = surmise_random_below(random, 7);
    (void)user;
    *stock += CRATE * crates;
    uint32_t sold = demand < *stock ? demand : *stock;
    *stock -= sold;
    outcome->reward = 2.0f * (float)sold - (float)(CRATE * crates) - 0.1f * (float)*stock;
    return SURMISE_OK;
}

int main(void)
{
    static surmise_word memory[SURMISE_LOOKAHEAD_MEMORY_WORDS(sizeof(uint32_t), ACTIONS, DEPTH)];
    surmise_simulator shop = SURMISE_SIMULATOR_INIT;
    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    surmise_lookahead *planner;
    shop.state_bytes = sizeof(uint32_t);
    shop.actions = ACTIONS;
    shop.step = trade;
    options.depth = DEPTH;
    options.width = 4;
    if (surmise_lookahead_init(&shop, &options, memory, sizeof memory, &planner)) return 1;
    surmise_lookahead_set_width(planner, 0, 32);

    for (uint32_t stock = 0; stock <= 9; stock += 3) {
        surmise_decision decision = SURMISE_DECISION_INIT;
        if (surmise_lookahead_start(planner, &stock, SURMISE_ALL_ACTIONS, SURMISE_NO_FALLBACK)) return 1;
        while (surmise_lookahead_run(planner, 500) == SURMISE_PENDING) {
            /* The rest of the control loop goes here. */
        }
        if (surmise_lookahead_decision(planner, &decision)) return 1;
        printf("stock %u: order %u\n", (unsigned)stock, (unsigned)(CRATE * decision.action));
    }
    return 0;
}
