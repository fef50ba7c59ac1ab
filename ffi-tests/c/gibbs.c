/* Samples asia, whose zeros tie three variables, and reads its graph. */
#include "check.h"
#include "expected.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

static float check_answers(const surmise_gibbs *gibbs)
{
    float total = 0.0f;
    for (uint32_t index = 0; index < COUNT(variables); index++) {
        float estimates[2], errors[2];
        CHECK_OK(surmise_gibbs_marginal(gibbs, variables[index], estimates, 2));
        CHECK_OK(surmise_gibbs_standard_errors(gibbs, variables[index], errors, 2));
        CHECK(errors[0] > 0.0f && errors[0] < 0.02f);
        CHECK_NEAR(estimates[0], truths[index], 4.0f * errors[0]);
        digest(estimates, sizeof estimates);
        digest(errors, sizeof errors);
        total += estimates[0];
    }
    return total;
}

static void sample(void)
{
    surmise_gibbs_options options = SURMISE_GIBBS_OPTIONS_INIT;
    surmise_gibbs_convergence check = SURMISE_GIBBS_CONVERGENCE_INIT;
    surmise_gibbs *gibbs;
    surmise_status status;
    float out[2];
    options.sweeps = 500;
    options.interface_id = MODEL_INTERFACE_ID;
    CHECK(MODEL_MEMORY_WORDS == SURMISE_GIBBS_MEMORY_WORDS(8, 8, 16, 2));
    CHECK_STATUS(surmise_gibbs_init(model_image, MODEL_IMAGE_BYTES, &options, memory,
                                    sizeof memory - 1, &gibbs), SURMISE_TOO_LITTLE_MEMORY);
    MEASURE("init", CHECK_OK(surmise_gibbs_init(model_image, MODEL_IMAGE_BYTES, &options, memory,
                                                sizeof memory, &gibbs)));
    CHECK_STATUS(surmise_gibbs_marginal(gibbs, MODEL_TUB, out, 2), SURMISE_NOT_READY);
    CHECK_STATUS(surmise_gibbs_observe(gibbs, MODEL_TUB, 2), SURMISE_OUT_OF_RANGE);

    CHECK_OK(surmise_gibbs_observe(gibbs, MODEL_BRONC, MODEL_BRONC_YES));
    CHECK_OK(surmise_gibbs_observe(gibbs, MODEL_DYSP, MODEL_DYSP_NO));
    MEASURE("whole run", CHECK_OK(surmise_gibbs_run(gibbs, SURMISE_UNLIMITED)));
    float whole = check_answers(gibbs);
    CHECK_STATUS(surmise_gibbs_marginal(gibbs, MODEL_TUB, out, 1), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_gibbs_check(gibbs, &check));
    CHECK(check.r_hat >= 1.0f && check.r_hat <= 1.01f && !check.may_be_trapped);

    CHECK_OK(surmise_gibbs_observe(gibbs, MODEL_TUB, MODEL_TUB_YES));
    CHECK_OK(surmise_gibbs_observe(gibbs, MODEL_EITHER, MODEL_EITHER_NO));
    CHECK_STATUS(surmise_gibbs_run(gibbs, SURMISE_UNLIMITED), SURMISE_NOT_FOUND);
    CHECK_STATUS(surmise_gibbs_marginal(gibbs, MODEL_TUB, out, 2), SURMISE_NOT_FOUND);
    CHECK_OK(surmise_gibbs_forget(gibbs, MODEL_TUB));
    CHECK_STATUS(surmise_gibbs_run(gibbs, 100), SURMISE_PENDING);
    CHECK_OK(surmise_gibbs_forget(gibbs, MODEL_EITHER));
    CHECK_OK(surmise_gibbs_abandon(gibbs));
    MEASURE("run(500)", status = surmise_gibbs_run(gibbs, 500));
    while (status == SURMISE_PENDING) status = surmise_gibbs_run(gibbs, 500);
    CHECK_OK(status);
    CHECK(check_answers(gibbs) == whole);
}

static void separate(void)
{
    const uint32_t given[] = {MODEL_XRAY};
    const size_t bytes = SURMISE_SEPARATION_MEMORY_WORDS(8, 8) * sizeof(surmise_word);
    surmise_separation *graph;
    uint32_t separated, path[4];
    size_t length;
    CHECK_STATUS(surmise_separation_init(model_image, MODEL_IMAGE_BYTES, NULL, memory, bytes - 1,
                                         &graph), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_separation_init(model_image, MODEL_IMAGE_BYTES, NULL, memory, bytes, &graph));
    CHECK_OK(surmise_separation_test(graph, MODEL_TUB, MODEL_SMOKE, NULL, 0, &separated));
    CHECK(separated == 1);
    MEASURE("d-separation", CHECK_OK(surmise_separation_test(graph, MODEL_TUB, MODEL_SMOKE, given,
                                                             1, &separated)));
    CHECK(separated == 0);
    CHECK_STATUS(surmise_separation_test(graph, 8, 0, NULL, 0, &separated), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(surmise_separation_path(graph, path, 3, &length), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_separation_path(graph, path, 4, &length));
    CHECK(length == 4 && path[0] == MODEL_TUB && path[1] == MODEL_EITHER && path[2] == MODEL_LUNG);
}

void test_main(void)
{
    sample();
    separate();
    report("RAM bytes", sizeof memory);
    report("image bytes", MODEL_IMAGE_BYTES);
}
