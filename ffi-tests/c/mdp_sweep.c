/* The cost of value iteration, on a model with 4 actions and 10 successors. */
#include "check.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

void test_main(void)
{
    surmise_mdp_options options = SURMISE_MDP_OPTIONS_INIT;
    surmise_mdp *mdp;
    float value;
    options.tolerance = TOLERANCE;
    CHECK_OK(surmise_mdp_init(model_image, MODEL_IMAGE_BYTES, &options, memory, sizeof memory, &mdp));
    measure_begin();
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    report("instructions for 100 transitions", 100u * measure_end("solve") / (SWEEPS * MODEL_STATE_COUNT * 40u));
    CHECK_OK(surmise_mdp_value(mdp, 0, &value));
    CHECK(value == VALUE);
}
