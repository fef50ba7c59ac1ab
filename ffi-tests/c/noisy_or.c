/* Bounds one case of a compiled noisy-OR network, whole and in slices. */
#include "check.h"
#include "expected.h"
#include "model.h"

#ifndef INIT
#define INIT surmise_noisy_or_init
#endif

static surmise_word memory[MODEL_MEMORY_WORDS];

static surmise_noisy_or *start(void)
{
    surmise_noisy_or_options options = SURMISE_NOISY_OR_OPTIONS_INIT;
    surmise_noisy_or *network;
    options.interface_id = MODEL_INTERFACE_ID;
    options.work_limit = WORK_LIMIT;
    MEASURE("init", CHECK_OK(INIT(model_image, MODEL_IMAGE_BYTES, &options, memory, sizeof memory,
                                  &network)));
    for (uint32_t index = 0; index < COUNT(variables); index++) {
        CHECK_OK(surmise_noisy_or_observe(network, variables[index], states[index]));
    }
    return network;
}

/* The truths come from a longer run in double precision, whose interval must overlap. */
static surmise_bounded check_answers(const surmise_noisy_or *network)
{
    surmise_bounded evidence = SURMISE_BOUNDED_INIT, posterior = SURMISE_BOUNDED_INIT;
    uint32_t likeliest;
    size_t count;
    CHECK_OK(surmise_noisy_or_log_evidence(network, &evidence));
    CHECK(evidence.low <= truths[1] && truths[0] <= evidence.high);
    CHECK(evidence.is_exact == IS_EXACT);
    CHECK_OK(surmise_noisy_or_rank(network, &likeliest, 1, &count));
    CHECK_OK(surmise_noisy_or_posterior(network, likeliest, &posterior));
    CHECK(count == 1 && posterior.low <= highs[likeliest] && lows[likeliest] <= posterior.high);
    CHECK_STATUS(surmise_noisy_or_posterior(network, variables[0], &posterior), SURMISE_OUTSIDE_PLAN);
    digest(&evidence, sizeof evidence);
    digest(&posterior, sizeof posterior);
    return evidence;
}

void test_main(void)
{
    surmise_noisy_or *network = start();
    surmise_bounded whole = SURMISE_BOUNDED_INIT, sliced;
    surmise_status status;
    CHECK_STATUS(surmise_noisy_or_log_evidence(network, &whole), SURMISE_NOT_READY);
    MEASURE("whole run", CHECK_OK(surmise_noisy_or_run(network, SURMISE_UNLIMITED)));
    whole = check_answers(network);

    network = start();
    do {
        MEASURE("run(10000)", status = surmise_noisy_or_run(network, 10000));
    } while (status == SURMISE_PENDING);
    CHECK_OK(status);
    sliced = check_answers(network);
    CHECK(sliced.low == whole.low && sliced.high == whole.high);
    report("gap in thousandths of a nat", (uint32_t)(1000.0f * (whole.high - whole.low)));
    report("RAM bytes", sizeof memory);
    report("image bytes", MODEL_IMAGE_BYTES);
}
