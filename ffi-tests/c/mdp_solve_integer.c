/* Solves an MDP that was compiled to integers, and compares it with the reference answers. */
#include "check.h"
#include "expected.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

static surmise_mdp *start(void)
{
    surmise_mdp_integer_options options = SURMISE_MDP_INTEGER_OPTIONS_INIT;
    surmise_mdp *mdp;
    options.interface_id = MODEL_INTERFACE_ID;
    CHECK_STATUS(surmise_mdp_init_integer(model_image, MODEL_IMAGE_BYTES, &options, memory,
                                          sizeof memory - sizeof(surmise_word), &mdp),
                 SURMISE_TOO_LITTLE_MEMORY);
    MEASURE("init", CHECK_OK(surmise_mdp_init_integer(model_image, MODEL_IMAGE_BYTES, &options, memory,
                                                      sizeof memory, &mdp)));
    return mdp;
}

/* Returns a hash of the values. */
static uint32_t check_answers(const surmise_mdp *mdp)
{
    uint32_t hash = 0, action;
    int64_t bound, value;
    CHECK_OK(surmise_mdp_error_bound_q16(mdp, &bound));
    CHECK(bound < 32);
    for (uint32_t state = 0; state < MODEL_STATE_COUNT; state++) {
        CHECK_OK(surmise_mdp_value_q16(mdp, state, &value));
        CHECK(value - bound <= (int32_t)values_q16[state] && (int32_t)values_q16[state] <= value + bound);
        CHECK_OK(surmise_mdp_action(mdp, state, &action));
        CHECK(optimal_actions[state] >> action & 1u);
        hash = hash * 31u + (uint32_t)value;
    }
    return hash;
}

void test_main(void)
{
    surmise_mdp *mdp = start();
    surmise_status status;
    MEASURE("solve", CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED)));
    uint32_t whole = check_answers(mdp);
    digest_u32(whole);

    mdp = start();
    while ((status = surmise_mdp_run(mdp, 97)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    CHECK(check_answers(mdp) == whole);
    report("RAM bytes", sizeof memory);
    report("image bytes", MODEL_IMAGE_BYTES);
}
