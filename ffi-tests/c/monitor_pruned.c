/* A pruned monitor, in the library and standalone, against the unrolled network. */
#include "alone.h"
#include "check.h"
#include "expected.h"
#include "ram_store.h"
#include "sticky.h"

static surmise_word memory[STICKY_MEMORY_WORDS];
static surmise_filter *filter;

static void start(void)
{
    CHECK_OK(surmise_filter_init(sticky_image, STICKY_IMAGE_BYTES, NULL, memory, sizeof memory, &filter));
}

static surmise_status tick(const uint32_t *row, uint32_t sensors)
{
    for (uint32_t i = 0; i < sensors; i++) CHECK_OK(surmise_filter_observe(filter, STICKY_S1 + i, row[i]));
    return surmise_filter_advance(filter, SURMISE_UNLIMITED);
}

void test_main(void)
{
    static alone_belief belief;
    static alone_scratch scratch;
    uint16_t readings[ALONE_VARIABLES] = {ALONE_NO_READING};
    float fault[4];
    start();
    report("RAM bytes", sizeof memory);
    report("standalone RAM bytes", sizeof belief + sizeof scratch);
    CHECK_STATUS(surmise_filter_observe(filter, STICKY_FAULT, 0), SURMISE_OUTSIDE_PLAN);
    for (size_t now = 0; now < 12; now++) {
        /* A refused tick leaves the last readings as they were, and so does a restart from a snapshot. */
        CHECK_STATUS(tick(states, 7), SURMISE_MISSING_READING);
        if (now == 6) {
            surmise_status status;
            surmise_store *store = open_store(512);
            while ((status = surmise_filter_save(filter, store)) == SURMISE_PENDING) {}
            CHECK_OK(status);
            start();
            CHECK_OK(surmise_filter_load(filter, open_store(512)));
        }
        MEASURE("tick", CHECK_OK(tick(&states[8 * now], 8)));
        CHECK_OK(surmise_filter_marginal(filter, STICKY_FAULT, fault, 2));
        CHECK_NEAR(fault[1], faults[now], 1e-6f);
        digest_float(fault[1]);

        for (size_t i = 0; i < 8; i++) readings[ALONE_S1 + i] = (uint16_t)states[8 * now + i];
        MEASURE("standalone tick", CHECK_OK(alone_advance(&belief, readings, &scratch, fault)));
        CHECK_NEAR(fault[1], faults[now], 1e-6f);
    }
    CHECK_OK(surmise_filter_predict(filter, 5, SURMISE_UNLIMITED));
    CHECK_OK(surmise_filter_forecast(filter, STICKY_FAULT, fault, 2));
    CHECK_NEAR(fault[1], faults[12], 1e-6f);
    CHECK_STATUS(surmise_filter_forecast(filter, STICKY_S1, fault, 4), SURMISE_MISSING_READING);
}
