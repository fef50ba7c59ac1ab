/* Sparse sampling in the corridor. */
#include "world.h"

static surmise_word memory[SURMISE_LOOKAHEAD_MEMORY_WORDS(sizeof(uint32_t), ACTIONS, 3)];

static surmise_status true_value(void *user, const void *state, surmise_random *random, float *value)
{
    (void)user, (void)random;
    *value = optimum(*(const uint32_t *)state);
    return SURMISE_OK;
}

static surmise_status go_on(void *user, const void *state, uint32_t allowed, surmise_random *random,
                            uint32_t *action)
{
    (void)user, (void)state, (void)allowed, (void)random;
    *action = FORWARD;
    return SURMISE_OK;
}

/* The walker is really five places further on than it thinks. */
static surmise_status reveal(void *user, void *root, surmise_random *random)
{
    (void)user, (void)random;
    *(uint32_t *)root += 5;
    return SURMISE_OK;
}

void test_main(void)
{
    int32_t calls_left = 0;
    surmise_simulator simulator = corridor(&calls_left);
    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_lookahead *planner;
    surmise_status status;
    uint32_t state = STATES - 2, depth;
    float value;
    options.depth = 3;
    options.width = 2;
    INIT_EXACTLY(surmise_lookahead_init, memory, &planner, &simulator, &options);
    CHECK_OK(surmise_lookahead_set_width(planner, 0, 16));
    CHECK_STATUS(surmise_lookahead_start(planner, NULL, 15, 0), SURMISE_NULL_POINTER);
    CHECK_OK(surmise_lookahead_start(planner, &state, SURMISE_ALL_ACTIONS, SURMISE_NO_FALLBACK));
    CHECK_STATUS(surmise_lookahead_decision(planner, &decision), SURMISE_NOT_READY);
    do {
        MEASURE("run, 100 units", status = surmise_lookahead_run(planner, 100));
    } while (status == SURMISE_PENDING);
    CHECK_OK(status);
    CHECK_OK(surmise_lookahead_decision(planner, &decision));
    CHECK(decision.action == FORWARD && -calls_left == 64 + 64 * 8 + 64 * 8 * 8);
    digest(&decision, sizeof decision);

    simulator.leaf_value = true_value;
    simulator.rollout_action = go_on;
    simulator.sample_hidden = reveal;
    options.rollout_steps = 4;
    options.deepen = 1;
    state = 0;
    calls_left = 50;
    CHECK_OK(surmise_lookahead_init(&simulator, &options, memory, sizeof memory, &planner));
    CHECK_OK(surmise_lookahead_start(planner, &state, 9, 0));
    CHECK_STATUS(surmise_lookahead_run(planner, SURMISE_UNLIMITED), SURMISE_CALLBACK_FAILED);
    CHECK_OK(surmise_lookahead_finished_depth(planner, &depth));
    CHECK(depth == 1);
    CHECK_OK(surmise_lookahead_run(planner, SURMISE_UNLIMITED));
    CHECK_OK(surmise_lookahead_value(planner, FORWARD, &value));
    CHECK_NEAR(value, optimum(5), 0.1f);
    digest_float(value);
    report("RAM bytes", sizeof memory);
}
