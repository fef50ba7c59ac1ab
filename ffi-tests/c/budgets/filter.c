/* A two-slice network with a level of 300 states, and 400 sensors: each slice of a tick or of a
 * forecast is short, and slicing changes no bit. */
#include <string.h>

#include "check.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

struct answers {
    float level[MODEL_LEVEL_COUNT], gauge[MODEL_GAUGE_COUNT], forecast[MODEL_LEVEL_COUNT], log_evidence;
};

static surmise_status advance(surmise_filter *filter, uint32_t budget)
{
    surmise_status status;
    do {
        MEASURE(budget == 100 ? "advance" : NULL, status = surmise_filter_advance(filter, budget));
    } while (status == SURMISE_PENDING);
    return status;
}

static void follow(uint32_t budget, struct answers *out)
{
    surmise_filter *filter;
    surmise_status status;
    CHECK_OK(surmise_filter_init(model_image, MODEL_IMAGE_BYTES, NULL, memory, sizeof memory, &filter));
    CHECK_OK(surmise_filter_observe(filter, MODEL_GAUGE, 1));
    CHECK_OK(advance(filter, budget));

    /* The gauge never shows state 0. */
    CHECK_OK(surmise_filter_observe(filter, MODEL_GAUGE, 0));
    CHECK_STATUS(advance(filter, budget), SURMISE_IMPOSSIBLE_EVIDENCE);

    for (uint32_t sensor = MODEL_S0; sensor < MODEL_S0 + 400; sensor += 2) {
        CHECK_OK(surmise_filter_observe(filter, sensor, sensor % 3 == 0));
    }
    CHECK_OK(advance(filter, budget));
    CHECK_OK(surmise_filter_marginal(filter, MODEL_LEVEL, out->level, MODEL_LEVEL_COUNT));
    CHECK_OK(surmise_filter_marginal(filter, MODEL_GAUGE, out->gauge, MODEL_GAUGE_COUNT));
    CHECK_OK(surmise_filter_log_evidence(filter, &out->log_evidence));
    do {
        MEASURE(budget == 100 ? "predict" : NULL, status = surmise_filter_predict(filter, 2, budget));
    } while (status == SURMISE_PENDING);
    CHECK_OK(surmise_filter_forecast(filter, MODEL_LEVEL, out->forecast, MODEL_LEVEL_COUNT));
}

void test_main(void)
{
    static struct answers whole, sliced;
    follow(SURMISE_UNLIMITED, &whole);
    follow(100, &sliced);
    CHECK(memcmp(&whole, &sliced, sizeof whole) == 0);
#ifndef ON_BOARD
    follow(0, &sliced);
    CHECK(memcmp(&whole, &sliced, sizeof whole) == 0);
#endif
    digest(&whole, sizeof whole);
}
