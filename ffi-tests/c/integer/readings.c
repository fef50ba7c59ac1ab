/* Raw and soft readings from integers, for a junction tree, or with -DPOLYTREE a polytree. */
#include "close.h"
#include "floats.h"
#include "oven.h"

#ifdef POLYTREE
#define NET(name) surmise_polytree##name
#else
#define NET(name) surmise_bn##name
#endif

static NET() *net;

static uint32_t chance(uint32_t variable, uint32_t state)
{
    uint32_t out[3];
    surmise_status status;
    while ((status = NET(_run)(net, 5)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    CHECK_OK(NET(_marginal_q16)(net, variable, out, 3));
    digest_u32(out[state]);
    return out[state];
}

static void check_bin(int32_t value, uint32_t fraction_bits, uint32_t state)
{
    CHECK_OK(NET(_observe_value)(net, OVEN_HEAT, surmise_fixed(value, fraction_bits)));
    CHECK(chance(OVEN_HEAT, state) == SURMISE_CERTAIN_Q16);
}

void test_main(void)
{
    static surmise_word memory[OVEN_MEMORY_WORDS], more[OVEN_LIKELIHOOD_WORDS];
    const float dim[] = {surmise_fixed(1, 2), surmise_fixed(3, 0)};
    const float nothing[] = {surmise_fixed(0, 0), surmise_fixed(0, 0)};
    const float negative[] = {surmise_fixed(1, 0), surmise_fixed(-1, 0)};
    int32_t log_evidence;
    uint32_t one;
    CHECK_STATUS(NET(_init_integer)(floats_image, FLOATS_IMAGE_BYTES, NULL, memory, sizeof memory, &net),
                 SURMISE_WRONG_KIND);
    CHECK_OK(NET(_init_integer)(oven_image, OVEN_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
    CHECK_STATUS(NET(_log_evidence_q16)(net, &log_evidence), SURMISE_NOT_READY);

    /* The cuts are 50 and 180.5. A float cannot hold the number here that is just below the second. */
    check_bin(INT32_MIN, 0, OVEN_HEAT_COLD);
    check_bin(0, 0, OVEN_HEAT_COLD);
    check_bin(50, 0, OVEN_HEAT_WARM);
    check_bin((361 << 22) - 1, 23, OVEN_HEAT_WARM);
    check_bin(361, 1, OVEN_HEAT_HOT);
    CHECK(chance(OVEN_DOOR, OVEN_DOOR_OPEN) == 0);
    CHECK_STATUS(NET(_marginal_q16)(net, OVEN_DOOR, &one, 1), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(NET(_observe)(net, OVEN_DOOR, OVEN_DOOR_OPEN));
    CHECK_STATUS(NET(_run)(net, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
    CHECK_OK(NET(_forget_all)(net));

    /* Shut weighs 0.75 x 0.525, and open 0.25 x 2.45, which come to 1.00625. */
    CHECK_OK(NET(_enable_likelihoods)(net, more, sizeof more));
    CHECK_STATUS(NET(_observe_likelihood)(net, OVEN_LAMP, negative, 2), SURMISE_BAD_PROBABILITY);
    CHECK_OK(NET(_observe_likelihood)(net, OVEN_LAMP, dim, 2));
    CHECK(NET(_run)(net, 1) == SURMISE_PENDING);
    CHECK_OK(NET(_abandon)(net));
#ifndef POLYTREE
    CHECK_OK(surmise_bn_focus(net, (const uint32_t[]){OVEN_DOOR, OVEN_LAMP}, 2));
#endif
    CHECK_CLOSE(chance(OVEN_DOOR, OVEN_DOOR_OPEN), 39891);
    CHECK_CLOSE(chance(OVEN_LAMP, OVEN_LAMP_ON), 53731);
    CHECK_OK(NET(_log_evidence_q16)(net, &log_evidence));
    CHECK_CLOSE(log_evidence, 408);
    CHECK_OK(NET(_observe_likelihood)(net, OVEN_LAMP, nothing, 2));
    CHECK_STATUS(NET(_run)(net, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
}
