/* Tiger with a free idle action. Each planner decides many times at each belief, and what that
 * policy earns is then worked out exactly, to compare with the solved OPTIMUM. */
#include "check.h"
#include "bare.h"
#include "solved.h"

enum { OPEN_LEFT, OPEN_RIGHT, LISTEN, IDLE, ACTIONS };
/* A belief is how many more times the tiger was heard on the right. At the last, a door is opened. */
enum { BELIEFS = 5, UCT = 0 };

static surmise_word memory[SURMISE_UCT_MEMORY_WORDS(2 * sizeof(float), ACTIONS, 8, 256)];
static surmise_word belief_memory[SURMISE_BELIEF_MEMORY_WORDS(2)];
static surmise_uct_options uct_options = SURMISE_UCT_OPTIONS_INIT;
static float on_the_right;

static float belief(int heard)
{
    float odds = 1.0f;
    while (heard-- > 0) odds *= 0.15f / 0.85f;
    return 1.0f / (1.0f + odds);
}

static surmise_status hide(void *user, void *tiger, surmise_random *random)
{
    (void)user;
    *(uint32_t *)tiger = surmise_random_uniform(random) < on_the_right;
    return SURMISE_OK;
}

static surmise_status step(void *user, void *state, uint32_t action, surmise_random *random,
                           surmise_outcome *outcome)
{
    uint32_t *tiger = state;
    (void)user;
    if (action == LISTEN) {
        outcome->reward = -1.0f;
        outcome->observation = surmise_random_uniform(random) < 0.85f ? *tiger : !*tiger;
    } else if (action != IDLE) {
        outcome->reward = action == *tiger ? -100.0f : 10.0f;
        *tiger = surmise_random_bits(random) & 1;
    }
    return SURMISE_OK;
}

/* The value of starting with no idea, given each action's chance at each belief. */
static float earned(float policy[BELIEFS][ACTIONS])
{
    float values[BELIEFS + 1] = {0};
    for (int sweep = 0; sweep < 300; sweep++) {
        for (int heard = 0; heard < BELIEFS; heard++) {
            float right = belief(heard), again = 0.15f + 0.7f * right, *chance = policy[heard];
            float listened = again * values[heard + 1] + (1 - again) * values[heard ? heard - 1 : 1];
            values[heard] = chance[OPEN_LEFT] * (10 - 110 * (1 - right) + 0.95f * values[0]) +
                            chance[OPEN_RIGHT] * (10 - 110 * right + 0.95f * values[0]) +
                            chance[LISTEN] * (-1 + 0.95f * listened) + chance[IDLE] * 0.95f * values[heard];
        }
    }
    return values[0];
}

/* Checks what UCT, or sparse sampling of some depth, earns. Other options are the defaults. */
static void expect(const char *name, const surmise_simulator *simulator, uint32_t depth, float share)
{
    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    float policy[BELIEFS][ACTIONS] = {{0}};
    int decisions = depth == 3 ? DECISIONS / 4 : DECISIONS;
    surmise_lookahead *sparse;
    surmise_uct *uct;

    options.depth = depth;
    CHECK_OK(depth == UCT ? surmise_uct_init(simulator, &uct_options, memory, sizeof memory, &uct)
                          : surmise_lookahead_init(simulator, &options, memory, sizeof memory, &sparse));
    for (int turn = 0; turn < (BELIEFS - 1) * decisions; turn++) {
        on_the_right = belief(turn / decisions);
        const float state[] = {1 - on_the_right, on_the_right};
        if (depth == UCT) {
            CHECK_OK(surmise_uct_start(uct, state, SURMISE_ALL_ACTIONS));
            CHECK_OK(surmise_uct_run(uct, SURMISE_UNLIMITED));
            CHECK_OK(surmise_uct_decision(uct, &decision));
        } else {
            CHECK_OK(surmise_lookahead_start(sparse, state, SURMISE_ALL_ACTIONS, SURMISE_NO_FALLBACK));
            CHECK_OK(surmise_lookahead_run(sparse, SURMISE_UNLIMITED));
            CHECK_OK(surmise_lookahead_decision(sparse, &decision));
        }
        digest(&decision, sizeof decision);
        policy[turn / decisions][decision.action] += 1.0f / (float)decisions;
    }
    policy[BELIEFS - 1][OPEN_LEFT] = 1.0f;
    float value = earned(policy);
    CHECK(share * OPTIMUM < value && value < 1.001f * OPTIMUM);
    report(name, (uint32_t)(100.5f - 100 * value / OPTIMUM));
}

static surmise_simulator over_beliefs(const void *image, size_t bytes)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    surmise_belief *handle;
    CHECK_OK(surmise_belief_init(image, bytes, NULL, belief_memory, sizeof belief_memory, &handle));
    CHECK_OK(surmise_belief_simulator(handle, &simulator));
    return simulator;
}

void test_main(void)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    simulator.state_bytes = sizeof(uint32_t);
    simulator.actions = ACTIONS;
    simulator.step = step;
    simulator.sample_hidden = hide;
    expect("percent lost: observations, UCT", &simulator, UCT, 0.55f);
    expect("percent lost: observations, depth 3", &simulator, 3, 0.8f);
    if (DECISIONS >= 200) {
        uct_options.simulations *= 16;
        expect("percent lost: observations, UCT 16 times as long", &simulator, UCT, 0.93f);
        uct_options.simulations /= 16;
    }

    simulator = over_beliefs(bare_image, BARE_IMAGE_BYTES);
    expect("percent lost: beliefs, UCT", &simulator, UCT, 0.95f);
    simulator = over_beliefs(solved_image, SOLVED_IMAGE_BYTES);
    expect("percent lost: beliefs and vectors, depth 2", &simulator, 2, 0.75f);
}
