/* Both planners on trees of many shapes, with a simulator that does next to nothing. Every slice is
 * measured, and a sliced search must decide as a whole one does. */
#include <string.h>

#include "check.h"

enum { MOST_ACTIONS = 600, LARGEST_STATE = 2000, NODES = 32, DEEPEST = 300 };

typedef struct {
    const char *name;
    uint32_t actions, state_bytes, depth, width, rollout_steps;
    /* The mask after each step, the chance in 4 that it ends the episode, and whether it is seen. */
    uint32_t allowed, ending, observes;
} shape;

#define ALL SURMISE_ALL_ACTIONS
static const shape shapes[] = {
    {"usual", 4, 4, 3, 5, 0, ALL, 0, 0},
    {"narrow", 3, 4, 6, 1, 0, ALL, 0, 0},
    {"narrow", 2, 4, 5, 2, 0, ALL, 1, 0},
    {"one level", 2, 4, 1, 200, 0, ALL, 0, 0},
    {"rollouts", 3, 4, 1, 4, 200, ALL, 0, 0},
    {"rollouts", 3, 4, 2, 4, 1, ALL, 0, 0},
    {"rollouts", 8, 4, 1, 1, 200, ALL, 0, 0},
    {"rollouts", 40, 4, 1, 1, 200, ALL, 0, 0},
    {"many actions", MOST_ACTIONS, 4, 1, 1, 0, ALL, 0, 0},
    {"many actions", MOST_ACTIONS, 4, 2, 2, 0, ALL, 4, 0},
    {"many actions", 100, 4, 2, 1, 0, ALL, 0, 0},
    {"sparse masks", 40, 4, 3, 1, 1, 0x80000001u, 0, 0},
    {"sparse masks", 32, 4, 3, 1, 0, 1, 0, 0},
    {"deep", 1, 4, DEEPEST, 1, 0, ALL, 0, 0},
    {"large states", 3, LARGEST_STATE, 2, 4, 0, ALL, 0, 0},
    {"large states", 8, 184, 2, 1, 0, ALL, 0, 0},
    {"large states", 3, 24, 2, 8, 0, ALL, 0, 0},
    {"hidden", 3, 4, 2, 4, 0, ALL, 0, 1},
    {"hidden", 3, 4, 3, 1, 1, ALL, 1, 1},
    {"hidden", MOST_ACTIONS, 4, 2, 1, 0, ALL, 4, 1},
    {"hidden", 3, LARGEST_STATE, 2, 2, 0, ALL, 0, 1},
};

static surmise_word memory[SURMISE_UCT_MEMORY_WORDS(LARGEST_STATE, MOST_ACTIONS, DEEPEST, NODES)];
static const surmise_word root[LARGEST_STATE / sizeof(surmise_word)];

static surmise_status step(void *user, void *state, uint32_t action, surmise_random *random,
                           surmise_outcome *outcome)
{
    const shape *tree = user;
    uint32_t bits = surmise_random_bits(random);
    *(uint32_t *)state += bits >> 30;
    outcome->reward = (float)((bits + action) & 4);
    outcome->allowed = tree->allowed;
    outcome->terminal = (bits & 3) < tree->ending;
    if (tree->observes) outcome->observation = bits >> 31;
    return SURMISE_OK;
}

static surmise_decision sample(const surmise_simulator *simulator, uint32_t budget)
{
    const shape *tree = simulator->user;
    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_lookahead *planner;
    surmise_status status;
    options.depth = tree->depth;
    options.width = tree->width;
    options.rollout_steps = tree->rollout_steps;
    CHECK_OK(surmise_lookahead_init(simulator, &options, memory, sizeof memory, &planner));
    CHECK_OK(surmise_lookahead_start(planner, root, ALL, tree->actions / 2));
    do {
        MEASURE(budget == 100 ? "sparse sampling" : NULL, status = surmise_lookahead_run(planner, budget));
    } while (status == SURMISE_PENDING);
    CHECK_OK(status);
    CHECK_OK(surmise_lookahead_decision(planner, &decision));
    return decision;
}

static surmise_decision search(const surmise_simulator *simulator, uint32_t budget)
{
    const shape *tree = simulator->user;
    surmise_uct_options options = SURMISE_UCT_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_uct *planner;
    surmise_status status;
    options.depth = tree->depth;
    options.nodes = NODES;
    options.simulations = tree->depth + tree->rollout_steps > 100 ? 10 : 100 + tree->actions;
    options.rollout_steps = tree->rollout_steps;
    CHECK_OK(surmise_uct_init(simulator, &options, memory, sizeof memory, &planner));
    MEASURE("UCT's start", status = surmise_uct_start(planner, root, ALL));
    CHECK_OK(status);
    do {
        MEASURE(budget == 100 ? "UCT" : NULL, status = surmise_uct_run(planner, budget));
    } while (status == SURMISE_PENDING);
    CHECK_OK(status);
    MEASURE("UCT's decision", status = surmise_uct_decision(planner, &decision));
    CHECK_OK(status);
    return decision;
}

void test_main(void)
{
    for (size_t index = 0; index < COUNT(shapes); index++) {
        shape tree = shapes[index];
        surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
        simulator.state_bytes = tree.state_bytes;
        simulator.actions = tree.actions;
        simulator.user = &tree;
        simulator.step = step;
        for (int is_uct = 0; is_uct < 2; is_uct++) {
            surmise_decision sliced = (is_uct ? search : sample)(&simulator, 100);
            surmise_decision whole = (is_uct ? search : sample)(&simulator, SURMISE_UNLIMITED);
            CHECK(memcmp(&sliced, &whole, sizeof whole) == 0);
            digest(&whole, sizeof whole);
        }
    }
}
