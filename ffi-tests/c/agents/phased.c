/* Phased Q-learning from a simulator of the corridor. */
#include "world.h"

static surmise_word memory[SURMISE_PHASED_MEMORY_WORDS(STATES, ACTIONS)];

void test_main(void)
{
    int32_t calls_left = 100;
    surmise_simulator simulator = corridor(&calls_left);
    surmise_phased_options options = SURMISE_PHASED_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_phased *agent;
    surmise_status status;
    options.samples = 8;
    INIT_EXACTLY(surmise_phased_init, memory, &agent, &simulator, STATES, NULL, &options);
    CHECK_OK(surmise_phased_warm_start(agent, STATES - 1, 10.0f));
    CHECK_STATUS(surmise_phased_run(agent, SURMISE_UNLIMITED), SURMISE_CALLBACK_FAILED);
    do {
        MEASURE("run(100)", status = surmise_phased_run(agent, 100));
    } while (status == SURMISE_PENDING);
    CHECK_OK(status);
    CHECK(99 - calls_left == 50 * 8 * STATES * ACTIONS);
    for (uint32_t state = 0; state < STATES; state++) {
        float value;
        CHECK_OK(surmise_phased_act(agent, state, SURMISE_ALL_ACTIONS, &decision));
        CHECK_OK(surmise_phased_value(agent, state, FORWARD, &value));
        CHECK(decision.action == FORWARD && decision.value == value);
        CHECK_NEAR(value, optimum(state), 0.1f);
        digest_float(value);
    }
    report("RAM bytes", sizeof memory);
}
