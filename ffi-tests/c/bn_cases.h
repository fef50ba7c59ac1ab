/* Goes through the cases in expected.h. NET(call) names the object's function. With -DINTEGER
 * the image is an integer one, and there is no float here. */
#ifndef BN_CASES_H
#define BN_CASES_H

#include "check.h"
#include "expected.h"
#include "model.h"

#define WIDEST 64

#ifdef INTEGER
typedef uint32_t probability;
typedef int32_t logarithm;
#define INIT NET(init_integer)
#define MARGINAL NET(marginal_q16)
#define LOG_EVIDENCE NET(log_evidence_q16)
#define CHECK_CLOSE(actual, expected) CHECK((uint32_t)(actual) - (expected) + TOLERANCE <= 2u * TOLERANCE)
#else
typedef float probability, logarithm;
#define INIT NET(init)
#define MARGINAL NET(marginal)
#define LOG_EVIDENCE NET(log_evidence)
#define CHECK_CLOSE(actual, expected) CHECK_NEAR(actual, expected, 1e-5f)
#endif

static surmise_word memory[MODEL_MEMORY_WORDS];

static NET_TYPE *start(void)
{
    surmise_bn_options options = SURMISE_BN_OPTIONS_INIT;
    NET_TYPE *net;
    options.interface_id = MODEL_INTERFACE_ID + 1;
    CHECK_STATUS(INIT(model_image, MODEL_IMAGE_BYTES, &options, memory, sizeof memory, &net),
                 SURMISE_WRONG_MODEL);
    options.interface_id = MODEL_INTERFACE_ID;
    CHECK_STATUS(INIT(model_image, MODEL_IMAGE_BYTES, &options, memory,
                      sizeof memory - sizeof(surmise_word), &net),
                 SURMISE_TOO_LITTLE_MEMORY);
    MEASURE("init", CHECK_OK(INIT(model_image, MODEL_IMAGE_BYTES, &options, memory,
                                  sizeof memory, &net)));
    return net;
}

/* What a controller does each tick: gives its readings, runs, and fetches the marginals. */
static surmise_status query(NET_TYPE *net, const uint32_t *sensors, const uint32_t *states,
                            uint32_t count)
{
    static probability out[WIDEST];
    surmise_status status = SURMISE_OK;
    for (uint32_t i = 0; i < count; i++) status |= NET(observe)(net, sensors[i], states[i]);
    status |= NET(run)(net, SURMISE_UNLIMITED);
    for (uint32_t i = 0; i < COUNT(asked); i++) status |= MARGINAL(net, asked[i], out, WIDEST);
    return status;
}

/* Returns a hash of the answers' bits. */
static uint32_t check_answers(const NET_TYPE *net, uint32_t index)
{
    const probability *expected = &marginals[index * (COUNT(marginals) / COUNT(log_evidence))];
    union { logarithm log; probability number; uint32_t bits; } value;
    static probability out[WIDEST];
    CHECK_OK(LOG_EVIDENCE(net, &value.log));
    CHECK_CLOSE(value.log, log_evidence[index]);
    uint32_t hash = value.bits;
    for (uint32_t i = 0; i < COUNT(asked); i++) {
        CHECK_OK(MARGINAL(net, asked[i], out, asked_states[i]));
        for (uint32_t state = 0; state < asked_states[i]; state++) {
            CHECK_CLOSE(out[state], *expected++);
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
    logarithm unused;
    MEASURE("query", status = query(net, sensors, states, count));
    if (!is_possible[index]) {
        CHECK_STATUS(NET(run)(net, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
        CHECK_STATUS(LOG_EVIDENCE(net, &unused), SURMISE_IMPOSSIBLE_EVIDENCE);
    } else {
        CHECK_OK(status);
        uint32_t whole = check_answers(net, index);
        digest_u32(whole);
        if (count > 0) {
            CHECK_OK(NET(forget)(net, sensors[0]));
            CHECK_STATUS(LOG_EVIDENCE(net, &unused), SURMISE_NOT_READY);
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
