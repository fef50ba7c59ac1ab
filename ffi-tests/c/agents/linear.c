/* SARSA(λ) on a line: action 1 moves up, and each step costs 1 until the top. */
#include "world.h"

enum { TILINGS = 8, FEATURES = TILINGS * 9, TRACES = 64 };

static surmise_word memory[SURMISE_LINEAR_MEMORY_WORDS(FEATURES, 2, TRACES)];

static surmise_features tiles(float place, uint32_t *indices)
{
    static const surmise_axis axis = { 0.0f, 1.0f, 8 };
    surmise_features features = SURMISE_FEATURES_INIT;
    MEASURE("tile code", CHECK_OK(surmise_tile_code(&axis, &place, 1, FEATURES, indices, TILINGS)));
    features.count = TILINGS;
    features.indices = indices;
    return features;
}

/* Returns the steps taken. */
static uint32_t climb(surmise_linear *agent)
{
    surmise_decision decision = SURMISE_DECISION_INIT;
    uint32_t indices[2][TILINGS], steps = 1;
    float place = 0.0f;
    surmise_features now = tiles(place, indices[0]);
    CHECK_OK(surmise_linear_act(agent, &now, 3, &decision));
    for (; steps < 200; steps++) {
        uint32_t action = decision.action;
        place += action ? 0.125f : place > 0.0f ? -0.125f : 0.0f;
        if (place >= 1.0f) {
            CHECK_OK(surmise_linear_observe_end(agent, &now, action, -1.0f));
            return steps;
        }
        surmise_features next = tiles(place, indices[steps % 2]);
        MEASURE("act", CHECK_OK(surmise_linear_act(agent, &next, 3, &decision)));
        MEASURE("observe", CHECK_OK(surmise_linear_observe(agent, &now, action, -1.0f, &next, 3,
                                                           decision.action)));
        digest(&decision, sizeof decision);
        now = next;
    }
    CHECK_OK(surmise_linear_time_out(agent));
    return steps;
}

void test_main(void)
{
    surmise_linear_options options = SURMISE_LINEAR_OPTIONS_INIT;
    surmise_linear *agent;
    uint32_t indices[TILINGS];
    float value;
    options.discount = 1.0f;
    options.epsilon = 0.0f;
    INIT_EXACTLY(surmise_linear_init, memory, &agent, FEATURES, 2, TRACES, &options);
    for (int episode = 0; episode < 60; episode++) climb(agent);
    CHECK_OK(surmise_linear_freeze(agent, 1));
    CHECK(climb(agent) == 8);

    surmise_features start = tiles(0.0f, indices);
    CHECK_OK(surmise_linear_value(agent, &start, 1, &value));
    CHECK_NEAR(value, -8.0f, 0.05f);
    CHECK_STATUS(surmise_linear_warm_start(agent, &start, 1, 1e30f), SURMISE_DIVERGED);
    CHECK_STATUS(surmise_linear_value(agent, NULL, 1, &value), SURMISE_NULL_POINTER);
    report("RAM bytes", sizeof memory);
}
