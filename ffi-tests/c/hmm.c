/* Filters, smooths, decodes and trains the drill model, against double precision. */
#include "check.h"
#include "expected.h"
#include "model.h"

#define STEPS COUNT(symbols)

static surmise_word filter_memory[MODEL_MEMORY_WORDS];
static surmise_word trellis_memory[SURMISE_HMM_TRELLIS_WORDS(3, STEPS)];
static surmise_word trainer_memory[SURMISE_HMM_TRAINER_WORDS(3, 3, 0, STEPS)];
static uint32_t image[SURMISE_HMM_IMAGE_WORDS(3, 3, 0)];

static float filter(const void *model, size_t bytes, const float *last)
{
    surmise_hmm *hmm;
    float belief[3], log_likelihood;
    CHECK(MODEL_MEMORY_WORDS == SURMISE_HMM_MEMORY_WORDS(3));
    CHECK_STATUS(surmise_hmm_init(model, bytes, NULL, filter_memory, sizeof filter_memory - 8, &hmm),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_hmm_init(model, bytes, NULL, filter_memory, sizeof filter_memory, &hmm));
    CHECK_OK(surmise_hmm_update(hmm, 0, MODEL_SYMBOL_RATTLE));
    CHECK_OK(surmise_hmm_reset(hmm));
    CHECK_STATUS(surmise_hmm_update(hmm, 0, MODEL_SYMBOL_COUNT), SURMISE_OUT_OF_RANGE);
    for (uint32_t step = 0; step < STEPS; step++) {
        MEASURE("filter step", CHECK_OK(surmise_hmm_update(hmm, 0, symbols[step])));
    }
    CHECK_STATUS(surmise_hmm_belief(hmm, belief, 2), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_hmm_belief(hmm, belief, 3));
    if (last != NULL) CHECK_NEAR(belief[2], last[2], 1e-5f);
    CHECK_OK(surmise_hmm_log_likelihood(hmm, &log_likelihood));
    digest(belief, sizeof belief);
    digest_float(log_likelihood);
    return log_likelihood;
}

static void smooth_and_decode(void)
{
    surmise_hmm_trellis *trellis;
    surmise_status status;
    float posterior[3], log_probability;
    uint32_t state;
    CHECK_STATUS(surmise_hmm_trellis_init(model_image, MODEL_IMAGE_BYTES, NULL, STEPS, trellis_memory,
                                          sizeof trellis_memory - 1, &trellis),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_hmm_trellis_init(model_image, MODEL_IMAGE_BYTES, NULL, STEPS, trellis_memory,
                                      sizeof trellis_memory, &trellis));
    for (uint32_t step = 0; step < STEPS; step++) {
        CHECK_OK(surmise_hmm_trellis_push(trellis, 0, symbols[step]));
    }
    MEASURE("smooth", CHECK_OK(surmise_hmm_trellis_smooth(trellis, SURMISE_UNLIMITED)));
    CHECK_STATUS(surmise_hmm_trellis_state(trellis, 0, &state), SURMISE_NOT_READY);
    for (uint32_t step = 0; step < STEPS; step++) {
        CHECK_OK(surmise_hmm_trellis_posterior(trellis, step, posterior, 3));
        CHECK_NEAR(posterior[1], posteriors[3 * step + 1], 1e-5f);
        digest(posterior, sizeof posterior);
    }
    do {
        MEASURE("decode(500)", status = surmise_hmm_trellis_decode(trellis, 500));
    } while (status == SURMISE_PENDING);
    CHECK_OK(surmise_hmm_trellis_log_probability(trellis, &log_probability));
    CHECK_NEAR(log_probability, logs[1], 1e-5f);
    for (uint32_t step = 0; step < STEPS; step++) {
        CHECK_OK(surmise_hmm_trellis_state(trellis, step, &state));
        CHECK(state == path[step]);
    }
    CHECK_OK(surmise_hmm_trellis_clear(trellis));
}

static void train(void)
{
    const float start[] = {0.9f, 0.1f, 0.0f};
    const float transitions[] = {0.9f, 0.09f, 0.01f, 0.0f, 0.9f, 0.1f, 0.0f, 0.0f, 1.0f};
    const float emissions[] = {0.85f, 0.1f, 0.05f, 0.3f, 0.6f, 0.1f, 0.0f, 0.2f, 0.8f};
    surmise_hmm_trainer *trainer;
    float before;
    CHECK_STATUS(surmise_hmm_build(3, 3, 0, transitions + 1, transitions, emissions, image, sizeof image),
                 SURMISE_BAD_PROBABILITY);
    CHECK_OK(surmise_hmm_build(3, 3, 0, start, transitions, emissions, image, sizeof image));
    CHECK_OK(surmise_hmm_trainer_init(image, sizeof image, NULL, STEPS, trainer_memory,
                                      sizeof trainer_memory, &trainer));
    for (uint32_t step = 0; step < STEPS; step++) {
        CHECK_OK(surmise_hmm_trainer_push(trainer, 0, symbols[step]));
    }
    MEASURE("count", CHECK_OK(surmise_hmm_trainer_run(trainer, SURMISE_UNLIMITED)));
    MEASURE("re-estimate", CHECK_OK(surmise_hmm_trainer_update(trainer, &before)));
    CHECK_NEAR(before, logs[0], 1e-5f);
    CHECK_STATUS(surmise_hmm_trainer_image(trainer, image, sizeof image - 4), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_hmm_trainer_image(trainer, image, sizeof image));
    CHECK_NEAR(filter(image, sizeof image, NULL), logs[2], 1e-5f);
}

void test_main(void)
{
    CHECK_NEAR(filter(model_image, MODEL_IMAGE_BYTES, &posteriors[3 * (STEPS - 1)]), logs[0], 1e-5f);
    smooth_and_decode();
    train();
    report("filter RAM bytes", sizeof filter_memory);
    report("trellis RAM bytes", sizeof trellis_memory);
    report("trainer RAM bytes", sizeof trainer_memory);
}
