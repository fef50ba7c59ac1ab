/* UCT in the corridor. */
#include "world.h"

static surmise_word memory[SURMISE_UCT_MEMORY_WORDS(sizeof(uint32_t), ACTIONS, 8, 64)];

void test_main(void)
{
    int32_t calls_left = 0;
    surmise_simulator simulator = corridor(&calls_left);
    surmise_uct_options options = SURMISE_UCT_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_uct *planner;
    surmise_status status;
    uint32_t state = STATES - 3;
    float value;
    options.nodes = 64;
    INIT_EXACTLY(surmise_uct_init, memory, &planner, &simulator, &options);
    CHECK_STATUS(surmise_uct_run(planner, 1), SURMISE_NOT_READY);
    CHECK_OK(surmise_uct_start(planner, &state, 9));
    do {
        MEASURE("run, 100 units", status = surmise_uct_run(planner, 100));
    } while (status == SURMISE_PENDING);
    CHECK_OK(status);
    CHECK_OK(surmise_uct_decision(planner, &decision));
    CHECK(decision.action == FORWARD && -calls_left == 8000);
    CHECK_STATUS(surmise_uct_value(planner, 1, &value), SURMISE_NOT_READY);
    CHECK_OK(surmise_uct_value(planner, 0, &value));
    CHECK(value < decision.value);
    digest(&decision, sizeof decision);
    report("RAM bytes", sizeof memory);
}
