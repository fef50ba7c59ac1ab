/* Builds a network on the device, and bounds it with each of the three objects. */
#include "check.h"

static surmise_word draft[SURMISE_LAYERED_BUILDER_WORDS(2, 1, 2)];
static surmise_word memory[SURMISE_NOISY_OR_MEMORY_WORDS(2, 1, 1, 1)];
static const void *image;
static size_t image_bytes;
static uint32_t effect;

static void build(uint32_t link)
{
    const uint32_t parents[] = {1, 0}, twice[] = {1, 1};
    const float weights[] = {0.5f, 0.25f};
    surmise_layered_builder *builder;
    uint32_t cause;
    CHECK_STATUS(surmise_layered_builder_init(link, 2, 1, 2, draft, sizeof draft - 8, &builder),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_layered_builder_init(link, 2, 1, 2, draft, sizeof draft, &builder));
    CHECK_STATUS(surmise_layered_builder_add_cause(builder, 1.5f, &cause), SURMISE_BAD_PROBABILITY);
    CHECK_OK(surmise_layered_builder_add_cause(builder, 0.5f, &cause));
    CHECK_OK(surmise_layered_builder_add_cause(builder, 0.25f, &cause));
    CHECK_STATUS(surmise_layered_builder_add_effect(builder, 0.0f, twice, weights, 2, &effect),
                 SURMISE_DUPLICATE);
    CHECK_OK(surmise_layered_builder_add_effect(builder, 0.0f, parents, weights, 2, &effect));
    CHECK_OK(surmise_layered_builder_finish(builder, &image, &image_bytes));
}

static void check_bounds(surmise_bounded bounds, float truth, float widest)
{
    CHECK(bounds.low <= truth && truth <= bounds.high && bounds.high - bounds.low <= widest);
    digest(&bounds, sizeof bounds);
}

/* P(effect) = 1 - (1 - 0.125)^2 = 15/64, and P(cause 0, effect) = 11/64. */
static void noisy_or(void)
{
    surmise_bounded bounds = SURMISE_BOUNDED_INIT, off = SURMISE_BOUNDED_INIT;
    surmise_noisy_or *network;
    surmise_sigmoid *other;
    build(SURMISE_LINK_NOISY_OR);
    CHECK_STATUS(surmise_sigmoid_init(image, image_bytes, NULL, memory, sizeof memory, &other),
                 SURMISE_UNSUPPORTED);
    CHECK_STATUS(surmise_noisy_or_init(image, image_bytes, NULL, memory,
                                       8 * SURMISE_NOISY_OR_MEMORY_WORDS(2, 1, 0, 0) - 8, &network),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_noisy_or_init(image, image_bytes, NULL, memory, sizeof memory, &network));
    CHECK_OK(surmise_noisy_or_observe(network, effect, 1));
    CHECK_OK(surmise_noisy_or_run(network, SURMISE_UNLIMITED));
    CHECK_OK(surmise_noisy_or_posterior(network, 0, &bounds));
    check_bounds(bounds, 11.0f / 15.0f, 1e-3f);
    CHECK_OK(surmise_noisy_or_log_evidence(network, &bounds));
    CHECK_OK(surmise_noisy_or_observe(network, effect, 0));
    CHECK_OK(surmise_noisy_or_run(network, SURMISE_UNLIMITED));
    CHECK_OK(surmise_noisy_or_log_evidence(network, &off));
    CHECK_OK(surmise_bounded_posterior(&bounds, &off, &bounds));
    check_bounds(bounds, 15.0f / 64.0f, 1e-3f);

    CHECK_OK(surmise_noisy_or_observe(network, effect, 1));
    CHECK_OK(surmise_noisy_or_observe(network, 0, 0));
    CHECK_OK(surmise_noisy_or_observe(network, 1, 0));
    CHECK_STATUS(surmise_noisy_or_run(network, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
    CHECK_STATUS(surmise_noisy_or_log_evidence(network, &bounds), SURMISE_IMPOSSIBLE_EVIDENCE);
    CHECK_OK(surmise_noisy_or_forget(network, 1));
    CHECK_STATUS(surmise_noisy_or_run(network, 1), SURMISE_PENDING);
    CHECK_OK(surmise_noisy_or_abandon(network));
    CHECK_OK(surmise_noisy_or_run(network, SURMISE_UNLIMITED));
}

/* P(effect) = (3 s(0) + 3 s(0.25) + s(0.5) + s(0.75)) / 8 = 0.5610209. */
static void sigmoid(void)
{
    const size_t bytes = SURMISE_SIGMOID_MEMORY_WORDS(2, 1) * sizeof(surmise_word);
    surmise_bounded bounds = SURMISE_BOUNDED_INIT;
    surmise_sigmoid *network;
    uint32_t ranked[3];
    size_t count;
    build(SURMISE_LINK_SIGMOID);
    CHECK_STATUS(surmise_sigmoid_init(image, image_bytes, NULL, memory, bytes - 1, &network),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_sigmoid_init(image, image_bytes, NULL, memory, bytes, &network));
    CHECK_OK(surmise_sigmoid_observe(network, effect, 1));
    MEASURE("sigmoid run", CHECK_OK(surmise_sigmoid_run(network, SURMISE_UNLIMITED)));
    CHECK_OK(surmise_sigmoid_log_evidence(network, &bounds));
    check_bounds(bounds, -0.577997f, 0.01f);
    CHECK_OK(surmise_sigmoid_posterior(network, 0, &bounds));
    check_bounds(bounds, 0.527099f, 0.01f);
    CHECK_OK(surmise_sigmoid_rank(network, ranked, 3, &count));
    CHECK(count == 2 && ranked[0] == 0 && ranked[1] == 1);

    /* Once the pending run is dropped, the next sees no reading, and P(nothing) = 1. */
    CHECK_OK(surmise_sigmoid_observe(network, effect, 0));
    CHECK_STATUS(surmise_sigmoid_run(network, 1), SURMISE_PENDING);
    CHECK_OK(surmise_sigmoid_forget(network, effect));
    CHECK_OK(surmise_sigmoid_abandon(network));
    CHECK_OK(surmise_sigmoid_run(network, SURMISE_UNLIMITED));
    CHECK_OK(surmise_sigmoid_log_evidence(network, &bounds));
    check_bounds(bounds, 0.0f, 0.01f);
}

static surmise_status ramp(void *user, float input, float *probability)
{
    *probability = input < 0.0f ? 0.25f : input > 1.0f ? 0.75f : 0.25f + 0.5f * input;
    return *(surmise_status *)user;
}

/* The ramp is linear here, so P(effect) = 0.25 + 0.5 E z = 0.375. */
static void deviation(void)
{
    const size_t bytes = SURMISE_DEVIATION_MEMORY_WORDS(3) * sizeof(surmise_word);
    surmise_deviation_options options = SURMISE_DEVIATION_OPTIONS_INIT;
    surmise_bounded bounds = SURMISE_BOUNDED_INIT;
    surmise_status verdict = SURMISE_OK;
    surmise_deviation *network;
    options.transfer = ramp;
    options.user = &verdict;
    CHECK_STATUS(surmise_deviation_init(image, image_bytes, &options, memory, bytes - 1, &network),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_deviation_init(image, image_bytes, &options, memory, bytes, &network));
    CHECK_OK(surmise_deviation_observe(network, effect, 1));
    MEASURE("deviation run", CHECK_OK(surmise_deviation_run(network, SURMISE_UNLIMITED)));
    CHECK_OK(surmise_deviation_log_evidence(network, &bounds));
    check_bounds(bounds, -0.980829f, 1.0f);

    CHECK_OK(surmise_deviation_observe(network, effect, 0));
    CHECK_STATUS(surmise_deviation_run(network, 1), SURMISE_PENDING);
    CHECK_OK(surmise_deviation_forget(network, effect));
    CHECK_OK(surmise_deviation_abandon(network));
    CHECK_OK(surmise_deviation_run(network, SURMISE_UNLIMITED));
    CHECK_OK(surmise_deviation_log_evidence(network, &bounds));
    check_bounds(bounds, 0.0f, 0.01f);

    verdict = SURMISE_BAD_ARGUMENT;
    CHECK_OK(surmise_deviation_observe(network, effect, 0));
    CHECK_STATUS(surmise_deviation_run(network, SURMISE_UNLIMITED), SURMISE_CALLBACK_FAILED);
}

void test_main(void)
{
    noisy_or();
    sigmoid();
    deviation();
    report("RAM bytes", sizeof memory);
}
