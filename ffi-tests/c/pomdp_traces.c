/* Follows the reference traces. The header calls `follow` for each model. */
#include "check.h"

static void follow(const uint32_t *image, size_t image_bytes, uint32_t states, uint32_t steps,
                   const uint32_t *events, const float *expected);

#include "traces.h"

static surmise_word memory[SURMISE_BELIEF_MEMORY_WORDS(MOST_STATES)];

/* For each step, `events` has the action and observation, and `expected` has the observation's
 * probability and the belief. */
static void follow(const uint32_t *image, size_t image_bytes, uint32_t states, uint32_t steps,
                   const uint32_t *events, const float *expected)
{
    size_t bytes = SURMISE_BELIEF_MEMORY_WORDS(states) * sizeof(surmise_word), needed;
    surmise_belief *belief;
    CHECK_OK(surmise_image_memory_bytes(image, image_bytes, &needed));
    CHECK(needed == bytes);
    CHECK_STATUS(surmise_belief_init(image, image_bytes, NULL, memory, bytes - 8, &belief), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_belief_init(image, image_bytes, NULL, memory, bytes, &belief));
    for (uint32_t step = 0; step < steps; step++, events += 2) {
        float probability = 0.0f;
        CHECK_STATUS(surmise_belief_update(belief, events[0], events[1], &probability),
                     *expected > 0.0f ? SURMISE_OK : SURMISE_IMPOSSIBLE_EVIDENCE);
        CHECK_NEAR(probability, *expected++, 1e-5f);
        for (uint32_t state = 0; state < states; state++) {
            CHECK_OK(surmise_belief_probability(belief, state, &probability));
            CHECK_NEAR(probability, *expected++, 1e-5f);
            digest_float(probability);
        }
    }
}

void test_main(void)
{
    follow_all();
}
