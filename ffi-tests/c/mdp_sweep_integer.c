/* The cost of value iteration in integers, on a model with 4 actions and 10 successors. */
#include "check.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

void test_main(void)
{
    surmise_mdp_integer_options options = SURMISE_MDP_INTEGER_OPTIONS_INIT;
    surmise_mdp *mdp;
    int64_t value;
    options.tolerance_q16 = 655;
    CHECK_OK(surmise_mdp_init_integer(model_image, MODEL_IMAGE_BYTES, &options, memory, sizeof memory, &mdp));
    measure_begin();
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    report("instructions for 100 transitions", 100u * measure_end("solve") / (SWEEPS * MODEL_STATE_COUNT * 40u));
    CHECK_OK(surmise_mdp_value_q16(mdp, 0, &value));
    CHECK(value == VALUE);
}
