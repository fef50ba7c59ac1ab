/* A fault of one in a billion keeps its digits in a plan that conditions on it, or that adapts. */
#include "check.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

void test_main(void)
{
    surmise_bn *net;
    float fault[2];
    CHECK_OK(surmise_bn_init(model_image, MODEL_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
    CHECK_OK(surmise_bn_observe(net, MODEL_C, MODEL_C_YES));
    CHECK_OK(surmise_bn_run(net, SURMISE_UNLIMITED));
    CHECK_OK(surmise_bn_marginal(net, MODEL_FAULT, fault, 2));
    /* C is yes with probability 0.844 under the fault, and 0.148 without. */
    CHECK_NEAR(fault[MODEL_FAULT_YES] * 1e9f, 0.844f / 0.148f, 1e-5f);
    digest(fault, sizeof fault);
}
