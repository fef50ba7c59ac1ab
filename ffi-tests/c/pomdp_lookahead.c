/* Looking ahead from a belief in the corridor, with QMDP at the leaves. */
#include "corridor.h"
#include "corridor_world.h"

void test_main(void)
{
    static surmise_word memory[SURMISE_BELIEF_MEMORY_WORDS(CELLS)];
    static surmise_word search[SURMISE_LOOKAHEAD_MEMORY_WORDS(CELLS * sizeof(float), 3, 2)];
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_belief *belief;
    surmise_lookahead *planner;
    float state[CELLS] = {0}, reward;

    CHECK_OK(surmise_belief_init(corridor_image, CORRIDOR_IMAGE_BYTES, NULL, memory, sizeof memory, &belief));
    CHECK_OK(surmise_belief_simulator(belief, &simulator));
    options.width = 3;
    CHECK_OK(surmise_lookahead_init(&simulator, &options, search, sizeof search, &planner));
    world_start();
    for (int step = 0; step < 150; step++) {
        CHECK_OK(surmise_belief_probabilities(belief, state, CELLS));
        CHECK_OK(surmise_lookahead_start(planner, state, SURMISE_ALL_ACTIONS, SURMISE_NO_FALLBACK));
        CHECK_OK(surmise_lookahead_run(planner, SURMISE_UNLIMITED));
        CHECK_OK(surmise_lookahead_decision(planner, &decision));
        digest_float(decision.value);
        CHECK_OK(surmise_belief_update(belief, decision.action, world_step(decision.action), NULL));
    }
    CHECK(docked >= 12 && bumped < docked);

    const float known[CELLS] = {0, 0, 0, 0, 1, 0, 0, 0};
    CHECK_STATUS(surmise_belief_set(belief, known, 4), SURMISE_BAD_ARGUMENT);
    CHECK_OK(surmise_belief_set(belief, known, CELLS));
    CHECK_OK(surmise_belief_expected_reward(belief, DOCK, &reward));
    CHECK_NEAR(reward, 20.0f, 1e-6f);
    CHECK_OK(surmise_belief_predict(belief, RIGHT));
    CHECK_OK(surmise_belief_probability(belief, 5, &reward));
    CHECK_NEAR(reward, 0.9f, 1e-6f);
    CHECK_OK(surmise_belief_reset(belief));
    CHECK_OK(surmise_belief_probability(belief, 5, &reward));
    CHECK_NEAR(reward, 0.125f, 1e-6f);
}
