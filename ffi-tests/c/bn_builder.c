/* Defines a polytree on the device, with one node of each kind. */
#include "check.h"

enum { VARIABLES = 5, ARCS = 4, PARAMETERS = 2 + 2 + 10 + 9 + 3 };

static surmise_word draft[SURMISE_NETWORK_BUILDER_WORDS(VARIABLES, ARCS, PARAMETERS)];
static surmise_word memory[SURMISE_POLYTREE_MEMORY_WORDS(VARIABLES, 3)];
static surmise_word soft[SURMISE_POLYTREE_LIKELIHOOD_WORDS(VARIABLES, 3)];

static void refuse_a_loop(void)
{
    static const float half[] = {0.5f, 0.5f, 0.5f, 0.5f, 0.5f, 0.5f, 0.5f, 0.5f};
    static const uint32_t parents[] = {0, 1};
    surmise_network_builder *builder;
    surmise_polytree *net;
    const void *image;
    size_t bytes;
    CHECK_OK(surmise_network_builder_init(3, 3, 14, draft, sizeof draft, &builder));
    for (uint32_t count = 0; count < 3; count++) {
        CHECK_OK(surmise_network_builder_add(builder, 2, parents, count, half, 2u << count, NULL));
    }
    CHECK_STATUS(surmise_network_builder_add(builder, 2, NULL, 0, half, 2, NULL), SURMISE_FULL);
    CHECK_OK(surmise_network_builder_finish(builder, &image, &bytes));
    CHECK_STATUS(surmise_polytree_init(image, bytes, NULL, memory, sizeof memory, &net),
                 SURMISE_NOT_POLYTREE);
}

void test_main(void)
{
    static const float leak[] = {0.9f, 0.1f}, wear[] = {0.8f, 0.2f}, wrong[] = {0.8f, 0.3f};
    static const float links[] = {0.5f, 0.25f}, weights[] = {0.0f, 1.0986123f, 0.0f};
    static const float rows[] = {1, 0, 0, 0.2f, 0.3f, 0.5f, 0.5f, 0.5f, 0};
    surmise_network_builder *builder;
    surmise_polytree *net;
    uint32_t causes[2], fault, noise, light;
    const void *image;
    size_t bytes, needed;
    float out[3];

    CHECK_STATUS(surmise_network_builder_init(VARIABLES, ARCS, PARAMETERS, draft,
                                              sizeof draft - sizeof(surmise_word), &builder),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_network_builder_init(VARIABLES, ARCS, PARAMETERS, draft, sizeof draft, &builder));
    CHECK_STATUS(surmise_network_builder_add(builder, 2, NULL, 0, wrong, 2, NULL), SURMISE_BAD_PROBABILITY);
    CHECK_OK(surmise_network_builder_add(builder, 2, NULL, 0, leak, 2, &causes[0]));
    CHECK_OK(surmise_network_builder_add(builder, 2, NULL, 0, wear, 2, &causes[1]));
    CHECK_OK(surmise_network_builder_add_noisy_or(builder, causes, links, 2, 0.0f, &fault));
    CHECK_OK(surmise_network_builder_add_noisy_max(builder, 3, &fault, 1, rows, 9, &noise));
    CHECK_OK(surmise_network_builder_add_sigmoid(builder, &fault, 1, weights, 3, &light));
    CHECK_OK(surmise_network_builder_finish(builder, &image, &bytes));

    CHECK_OK(surmise_image_memory_bytes(image, bytes, &needed));
    CHECK(needed <= sizeof memory);
    CHECK_OK(surmise_polytree_init(image, bytes, NULL, memory, needed, &net));
    /* Only a fault makes the loudest noise. P(fault) = 1 - 0.95 * 0.95. */
    CHECK_OK(surmise_polytree_observe(net, noise, 2));
    CHECK_STATUS(surmise_polytree_run(net, 1), SURMISE_PENDING);
    CHECK_OK(surmise_polytree_abandon(net));
    CHECK_OK(surmise_polytree_run(net, SURMISE_UNLIMITED));
    CHECK_OK(surmise_polytree_marginal(net, causes[0], out, 3));
    CHECK_NEAR(out[1], 0.1f * (1 - 0.5f * 0.95f) / 0.0975f, 1e-5f);
    digest(out, 2 * sizeof(float));
    CHECK_OK(surmise_polytree_marginal(net, light, out, 3));
    CHECK_NEAR(out[1], 0.75f, 1e-5f);
    digest(out, 2 * sizeof(float));

    /* Something nine times likelier with a fault than without. */
    static const float sign[] = {0.1f, 0.9f};
    CHECK_OK(surmise_polytree_forget_all(net));
    CHECK_OK(surmise_polytree_enable_likelihoods(net, soft, sizeof soft));
    CHECK_OK(surmise_polytree_observe_likelihood(net, fault, sign, 2));
    CHECK_OK(surmise_polytree_run(net, SURMISE_UNLIMITED));
    CHECK_OK(surmise_polytree_marginal(net, fault, out, 3));
    CHECK_NEAR(out[1], 9 * 0.0975f / (9 * 0.0975f + 0.9025f), 1e-5f);
    digest(out, 2 * sizeof(float));
    refuse_a_loop();
}
