/* Sparse sampling's instructions for each call of a trivial simulator: a whole decision's, with
 * the simulator's own, over its calls. Options are the defaults, but for the depth and width. */
#include "check.h"

enum { MOST_ACTIONS = 8, LARGEST_STATE = 64, DEEPEST = 4 };

/* Those with no name are reported together, and must keep to the target. */
static const struct {
    const char *name;
    uint32_t actions, depth, width, state_bytes;
} trees[] = {
    {"the default tree with 4 actions: instructions", 4, 2, 8, 4},
    {"depth 3, width 2: instructions", 4, 3, 2, 4},
    {"depth 3, width 1: instructions", 4, 3, 1, 4},
    {"depth 1: instructions", 4, 1, 64, 4},
    {NULL, 2, 2, 8, 4},
    {NULL, 2, 2, 8, 32},
    {NULL, 4, 2, 8, 1},
    {NULL, 4, 2, 8, 20},
    {NULL, 4, 2, 8, 64},
    {NULL, 8, 2, 4, 8},
    {NULL, 3, 2, 100, 4},
    {NULL, 4, 3, 3, 4},
    {NULL, 3, 3, 4, 12},
    {NULL, 3, 3, 5, 4},
    {NULL, 2, 3, 8, 16},
    {NULL, 2, 4, 4, 4},
};

static surmise_word memory[SURMISE_LOOKAHEAD_MEMORY_WORDS(LARGEST_STATE, MOST_ACTIONS, DEEPEST)];
static const surmise_word root[LARGEST_STATE / sizeof(surmise_word)];

static surmise_status step(void *calls, void *state, uint32_t action, surmise_random *random,
                           surmise_outcome *outcome)
{
    (void)random;
    *(uint32_t *)calls += 1;
    *(uint8_t *)state += (uint8_t)action;
    outcome->reward = (float)action;
    return SURMISE_OK;
}

void test_main(void)
{
    for (size_t index = 0; index < COUNT(trees); index++) {
        surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
        surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
        surmise_decision decision = SURMISE_DECISION_INIT;
        surmise_lookahead *planner;
        uint32_t calls = 0;
        simulator.state_bytes = trees[index].state_bytes;
        simulator.actions = trees[index].actions;
        simulator.user = &calls;
        simulator.step = step;
        options.depth = trees[index].depth;
        options.width = trees[index].width;
        CHECK_OK(surmise_lookahead_init(&simulator, &options, memory, sizeof memory, &planner));

        measure_begin();
        surmise_lookahead_start(planner, root, SURMISE_ALL_ACTIONS, index % 2 ? 1 : SURMISE_NO_FALLBACK);
        surmise_status status = surmise_lookahead_run(planner, SURMISE_UNLIMITED);
        surmise_lookahead_decision(planner, &decision);
        uint32_t instructions = measure_end(NULL);
        CHECK(status == SURMISE_OK && decision.value > 0.0f);
        digest(&decision, sizeof decision);
        const char *name = trees[index].name;
        report(name ? name : "the worst of the other trees: instructions", (instructions + calls - 1) / calls);
    }
}
