/* No call to run a polytree in integers takes long. Each variable has STATES, and a soft reading. */
#include "slices.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS], soft[MODEL_LIKELIHOOD_WORDS];

void test_main(void)
{
    static float row[STATES];
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        surmise_polytree *net;
        surmise_status status;
        CHECK_OK(surmise_polytree_init_integer(model_image, MODEL_IMAGE_BYTES, NULL, memory,
                                               sizeof memory, &net));
        CHECK_OK(surmise_polytree_enable_likelihoods(net, soft, sizeof soft));
        for (uint32_t state = 0; state < STATES; state++) row[state] = state % 5 ? 1e-3f : 0.9f;
        for (uint32_t variable = 0; variable <= MODEL_V4; variable++) {
            CHECK_OK(surmise_polytree_observe_likelihood(net, variable, row, STATES));
        }
        if (is_whole) {
            status = surmise_polytree_run(net, SURMISE_UNLIMITED);
        } else {
            RUN_IN_SLICES(status, surmise_polytree_run, net);
        }
        CHECK_OK(status);
        CHECK_OK(surmise_polytree_marginal(net, 0, row, STATES));
        for (uint32_t state = 0; state < STATES; state++) keep(is_whole, row[state]);
    }
    end_case("soft readings");
}
