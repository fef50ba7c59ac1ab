/* An MDP defined on the device, and the calls that must be refused. */
#include <string.h>

#include "check.h"

static surmise_word draft[SURMISE_MDP_BUILDER_WORDS(3, 4, 5)];
static surmise_word memory[SURMISE_MDP_MEMORY_WORDS(3)];
static const void *image;
static size_t image_bytes;

/* State 0 gambles on state 2, which pays 1 for ever, or takes 2 and ends in state 1. */
static void build(void)
{
    const uint32_t gamble[] = {0, 2}, end = 1, stay = 2, outside = 3;
    const float halves[] = {0.5f, 0.5f}, certain = 1.0f;
    surmise_mdp_builder *builder;
    CHECK_STATUS(surmise_mdp_builder_init(3, 2, 4, 5, 0.9f, draft, sizeof draft - 8, &builder),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_mdp_builder_init(3, 2, 4, 5, 0.9f, draft, sizeof draft, &builder));
    CHECK_OK(surmise_mdp_builder_add(builder, 0, 0, 0.0f, gamble, halves, 2));
    CHECK_STATUS(surmise_mdp_builder_add(builder, 0, 0, 2.0f, &end, &certain, 1), SURMISE_DUPLICATE);
    CHECK_STATUS(surmise_mdp_builder_add(builder, 0, 1, 2.0f, &end, halves, 1), SURMISE_BAD_PROBABILITY);
    CHECK_STATUS(surmise_mdp_builder_add(builder, 0, 1, 2.0f, &outside, &certain, 1), SURMISE_OUT_OF_RANGE);
    CHECK_OK(surmise_mdp_builder_add(builder, 0, 1, 2.0f, &end, &certain, 1));
    CHECK_OK(surmise_mdp_builder_add(builder, 2, 0, 1.0f, &stay, &certain, 1));
    CHECK_STATUS(surmise_mdp_builder_add(builder, 1, 0, 0.0f, &end, &certain, 1), SURMISE_OUT_OF_ORDER);
    CHECK_STATUS(surmise_mdp_builder_add(builder, 2, 1, 0.0f, gamble, halves, 2), SURMISE_FULL);
    CHECK_OK(surmise_mdp_builder_finish(builder, &image, &image_bytes));
    CHECK_STATUS(surmise_mdp_builder_finish(builder, &image, &image_bytes), SURMISE_OUT_OF_ORDER);
}

static void refuses_damage(void)
{
    static uint32_t copy[64];
    surmise_mdp *mdp;
    CHECK(image_bytes <= sizeof copy);
    memcpy(copy, image, image_bytes);
    for (size_t bytes = 0; bytes < image_bytes; bytes++) {
        CHECK_STATUS(surmise_mdp_init(copy, bytes, NULL, memory, sizeof memory, &mdp), SURMISE_DAMAGED_IMAGE);
    }
    for (size_t bit = 0; bit < 8 * image_bytes; bit++) {
        copy[bit / 32] ^= 1u << bit % 32;
        CHECK_STATUS(surmise_mdp_init(copy, image_bytes, NULL, memory, sizeof memory, &mdp), SURMISE_DAMAGED_IMAGE);
        copy[bit / 32] ^= 1u << bit % 32;
    }
    CHECK_STATUS(surmise_mdp_init((char *)copy + 1, image_bytes, NULL, memory, sizeof memory, &mdp), SURMISE_MISALIGNED);
    CHECK_STATUS(surmise_mdp_init(NULL, image_bytes, NULL, memory, sizeof memory, &mdp), SURMISE_NULL_POINTER);
    CHECK_STATUS(surmise_mdp_init(copy, image_bytes, NULL, memory, sizeof memory, NULL), SURMISE_NULL_POINTER);
    CHECK_STATUS(surmise_mdp_run(NULL, 1), SURMISE_NULL_POINTER);
}

static float solve(const surmise_mdp_options *options, surmise_status outcome)
{
    surmise_mdp *mdp;
    float value;
    CHECK_OK(surmise_mdp_init(image, image_bytes, options, memory, sizeof memory, &mdp));
    CHECK_STATUS(surmise_mdp_value(mdp, 0, &value), SURMISE_NOT_READY);
    CHECK_STATUS(surmise_mdp_run(mdp, SURMISE_UNLIMITED), outcome);
    CHECK_STATUS(surmise_mdp_value(mdp, 3, &value), SURMISE_OUT_OF_RANGE);
    CHECK_OK(surmise_mdp_value(mdp, 0, &value));
    digest_float(value);
    return value;
}

void test_main(void)
{
    surmise_mdp_options options = SURMISE_MDP_OPTIONS_INIT;
    size_t needed;
    build();
    refuses_damage();
    CHECK_OK(surmise_image_memory_bytes(image, image_bytes, &needed));
    CHECK(needed == sizeof memory);

    CHECK_NEAR(solve(NULL, SURMISE_OK), 4.5f / 0.55f, 1e-5f);
    options.discount = 0.5f;
    CHECK_NEAR(solve(&options, SURMISE_OK), 2.0f, 1e-5f);
    options.tolerance = 1e-12f;
    CHECK_NEAR(solve(&options, SURMISE_NOT_CONVERGED), 2.0f, 1e-5f);
    options.size = 8; /* A program from before the later fields existed. */
    CHECK_NEAR(solve(&options, SURMISE_OK), 4.5f / 0.55f, 1e-5f);
}
