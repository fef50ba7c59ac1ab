/* Goes through the cases in expected.h. NET(call) names the object's function. */
#ifndef BN_CASES_H
#define BN_CASES_H

#include "check.h"
#include "expected.h"
#include "model.h"

#define WIDEST 64

static surmise_word memory[MODEL_MEMORY_WORDS];

static NET_TYPE *start(void)
{
    surmise_bn_options options = SURMISE_BN_OPTIONS_INIT;
    NET_TYPE *net;
    options.interface_id = MODEL_INTERFACE_ID + 1;
    CHECK_STATUS(NET(init)(model_image, MODEL_IMAGE_BYTES, &options, memory, sizeof memory, &net),
                 SURMISE_WRONG_MODEL);
    options.interface_id = MODEL_INTERFACE_ID;
    CHECK_STATUS(NET(init)(model_image, MODEL_IMAGE_BYTES, &options, memory,
                           sizeof memory - sizeof(surmise_word), &net),
                 SURMISE_TOO_LITTLE_MEMORY);
    MEASURE("init", CHECK_OK(NET(init)(model_image, MODEL_IMAGE_BYTES, &options, memory,
                                       sizeof memory, &net)));
    return net;
}

/* What a controller does each tick: gives its readings, runs, and fetches the marginals. */
static surmise_status query(NET_TYPE *net, const uint32_t *sensors, const uint32_t *states,
                            uint32_t count)
{
    static float out[WIDEST];
    surmise_status status = SURMISE_OK;
    for (uint32_t i = 0; i < count; i++) status |= NET(observe)(net, sensors[i], states[i]);
    status |= NET(run)(net, SURMISE_UNLIMITED);
    for (uint32_t i = 0; i < COUNT(asked); i++) status |= NET(marginal)(net, asked[i], out, WIDEST);
    return status;
}

/* Returns a hash of the answers' bits. */
static uint32_t check_answers(const NET_TYPE *net, uint32_t index)
{
    const float *expected = &marginals[index * (COUNT(marginals) / COUNT(log_evidence))];
    union { float number; uint32_t bits; } value;
    static float out[WIDEST];
    CHECK_OK(NET(log_evidence)(net, &value.number));
    CHECK_NEAR(value.number, log_evidence[index], 1e-5f);
    uint32_t hash = value.bits;
    for (uint32_t i = 0; i < COUNT(asked); i++) {
        CHECK_OK(NET(marginal)(net, asked[i], out, asked_states[i]));
        for (uint32_t state = 0; state < asked_states[i]; state++) {
            CHECK_NEAR(out[state], *expected++, 1e-5f);
            value.number = out[state];
            hash = hash * 31u + value.bits;
        }
    }
    return hash;
}

static void check_case(NET_TYPE *net, uint32_t index)
{
    const uint32_t *sensors = &case_sensors[case_starts[index]];
    const uint32_t *states = &case_states[case_starts[index]];
    uint32_t count = case_starts[index + 1] - case_starts[index];
    surmise_status status;
    float unused;
    MEASURE("query", status = query(net, sensors, states, count));
    if (!is_possible[index]) {
        CHECK_STATUS(NET(run)(net, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
        CHECK_STATUS(NET(log_evidence)(net, &unused), SURMISE_IMPOSSIBLE_EVIDENCE);
    } else {
        CHECK_OK(status);
        uint32_t whole = check_answers(net, index);
        digest_u32(whole);
        if (count > 0) {
            CHECK_OK(NET(forget)(net, sensors[0]));
            CHECK_STATUS(NET(log_evidence)(net, &unused), SURMISE_NOT_READY);
            CHECK_OK(NET(observe)(net, sensors[0], states[0]));
        }
        do {
            MEASURE("run of 100 units", status = NET(run)(net, 100));
        } while (status == SURMISE_PENDING);
        CHECK_OK(status);
        CHECK(check_answers(net, index) == whole);
    }
    for (uint32_t i = 0; i < count; i++) CHECK_OK(NET(forget)(net, sensors[i]));
}

void test_main(void)
{
    NET_TYPE *net = start();
    for (uint32_t index = 0; index < COUNT(log_evidence); index++) check_case(net, index);
    report("RAM bytes", sizeof memory);
    report("image bytes", MODEL_IMAGE_BYTES);
}
#endif
