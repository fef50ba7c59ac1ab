/* E³, or with -DMODEL the model-based agent, learns the corridor within a budget for each tick. */
#include "world.h"

#ifdef MODEL
#define AGENT(name) surmise_model##name
#define OPTIONS SURMISE_MODEL_OPTIONS_INIT
#define WORDS SURMISE_MODEL_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS)
#define BACKUP (ACTIONS * (SUCCESSORS + 1))
#else
#define AGENT(name) surmise_e3##name
#define OPTIONS SURMISE_E3_OPTIONS_INIT
#define WORDS SURMISE_E3_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS)
#define BACKUP (2 * ACTIONS * (SUCCESSORS + 1))
#endif

static surmise_word memory[WORDS];

/* Returns the instructions in the longest tick. */
static uint32_t learn(uint32_t budget)
{
    AGENT(_options) options = OPTIONS;
    AGENT() *agent;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_random *random = seeded(1);
    uint32_t state = 0, longest = 0, overflowed;
    options.discount = 0.9f;
    options.budget = 3 * BACKUP - 1;
    CHECK_STATUS(AGENT(_init)(STATES, ACTIONS, SUCCESSORS, &options, memory, sizeof memory, &agent),
                 SURMISE_BAD_ARGUMENT);
    options.budget = budget;
#ifndef MODEL
    options.known = 4;
#endif
    INIT_EXACTLY(AGENT(_init), memory, &agent, STATES, ACTIONS, SUCCESSORS, &options);
#ifdef MODEL
    CHECK_OK(surmise_model_use_optimism(agent, 4, 0.01f));
#endif

    for (uint32_t step = 0; step < 1200; step++) {
        uint32_t next = state, bits = surmise_random_bits(random);
        measure_begin();
        surmise_status acted = AGENT(_act)(agent, state, SURMISE_ALL_ACTIONS, &decision);
        uint32_t tick = measure_end("act");
        float reward = walk(&next, decision.action, bits);
        measure_begin();
        surmise_status observed =
            AGENT(_observe)(agent, state, decision.action, reward, next, SURMISE_ALL_ACTIONS);
        tick += measure_end("observe");
        CHECK(acted == SURMISE_OK && observed == SURMISE_OK);
        digest(&decision, sizeof decision);
        longest = tick > longest ? tick : longest;
        state = next;
    }
    CHECK(state == STATES - 1 && decision.reason == SURMISE_REASON_EXPLOITING);
    CHECK_OK(AGENT(_run)(agent, SURMISE_UNLIMITED));
    CHECK_OK(AGENT(_overflowed)(agent, &overflowed));
    CHECK(overflowed == 0);
    CHECK_OK(AGENT(_freeze)(agent, 1));
    for (state = 0; state < STATES; state++) {
        float value;
        CHECK_OK(AGENT(_value)(agent, state, FORWARD, &value));
        CHECK_NEAR(value, optimum(state), 0.15f);
    }
    return longest;
}

void test_main(void)
{
    uint32_t least = learn(3 * BACKUP), more = learn(12 * BACKUP);
    report("a unit of the least budget: instructions", (least + 3 * BACKUP - 1) / (3 * BACKUP));
    report("a unit of four times that budget: instructions", (more + 12 * BACKUP - 1) / (12 * BACKUP));
    report("RAM bytes", sizeof memory);
}
