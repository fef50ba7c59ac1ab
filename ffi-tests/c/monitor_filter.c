/* Two faults behind one alarm: against the unrolled network, in slices, and through a power cut. */
#include "expected.h"
#include "faults.h"
#include "ram_store.h"

static surmise_word memory[FAULTS_MEMORY_WORDS];

static surmise_filter *start(void)
{
    surmise_filter *filter;
    CHECK_STATUS(surmise_filter_init(faults_image, FAULTS_IMAGE_BYTES, NULL, memory, sizeof memory - 8, &filter),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_filter_init(faults_image, FAULTS_IMAGE_BYTES, NULL, memory, sizeof memory, &filter));
    return filter;
}

/* Rings for the ticks from `first` to `end`, and returns the belief in a leak. */
static float ring(surmise_filter *filter, uint32_t first, uint32_t end, uint32_t budget)
{
    float leak[2];
    for (uint32_t tick = first; tick < end; tick++) {
        surmise_status status;
        CHECK_OK(surmise_filter_observe(filter, FAULTS_ALARM, FAULTS_ALARM_RINGING));
        while ((status = surmise_filter_advance(filter, budget)) == SURMISE_PENDING) {
            /* A late reading waits for the next tick, and a forecast for this one's end. */
            CHECK_OK(surmise_filter_observe(filter, FAULTS_JAM, FAULTS_JAM_NO));
            CHECK_STATUS(surmise_filter_predict(filter, 1, budget), SURMISE_OUT_OF_ORDER);
        }
        CHECK_OK(status);
        CHECK_OK(surmise_filter_forget(filter, FAULTS_JAM));
        CHECK_OK(surmise_filter_marginal(filter, FAULTS_LEAK, leak, 2));
        CHECK_NEAR(leak[FAULTS_LEAK_YES], filtered[tick], 1e-5f);
    }
    return leak[FAULTS_LEAK_YES];
}

void test_main(void)
{
    surmise_filter *filter = start();
    float leak[2], joint[FAULTS_BELIEF_SIZE], surprise;
    surmise_status status;
    CHECK_STATUS(surmise_filter_marginal(filter, FAULTS_LEAK, leak, 2), SURMISE_NOT_READY);
    CHECK_STATUS(surmise_filter_observe(filter, FAULTS_ALARM, 2), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(surmise_filter_observe_value(filter, FAULTS_ALARM, 1.0f), SURMISE_UNSUPPORTED);
    const float whole = ring(filter, 0, 10, SURMISE_UNLIMITED);
    digest_float(whole);

    CHECK_OK(surmise_filter_reset(filter));
    ring(filter, 0, 4, 20);
    surmise_store *store = open_store(sizeof memory);
    while ((status = surmise_filter_save(filter, store)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    filter = start();
    CHECK_OK(surmise_filter_load(filter, open_store(sizeof memory)));
    CHECK_OK(surmise_filter_marginal(filter, FAULTS_LEAK, leak, 2));
    CHECK_NEAR(leak[FAULTS_LEAK_YES], filtered[3], 1e-5f);
    CHECK(ring(filter, 4, 10, 50) == whole);

    CHECK_OK(surmise_filter_joint(filter, joint, FAULTS_BELIEF_SIZE));
    CHECK(joint[1] > 0.49f && joint[2] > 0.49f);
    CHECK_OK(surmise_filter_log_evidence(filter, &surprise));
    CHECK_NEAR(surprise, -0.1053605f, 1e-5f);
    CHECK_STATUS(surmise_filter_forecast(filter, FAULTS_LEAK, leak, 2), SURMISE_NOT_READY);
    while ((status = surmise_filter_predict(filter, 20, 100)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    CHECK_OK(surmise_filter_forecast(filter, FAULTS_LEAK, leak, 2));
    CHECK_NEAR(leak[FAULTS_LEAK_YES], filtered[10], 1e-5f);

    /* A leak never mends. */
    CHECK_OK(surmise_filter_observe(filter, FAULTS_LEAK, FAULTS_LEAK_YES));
    CHECK_OK(surmise_filter_advance(filter, SURMISE_UNLIMITED));
    CHECK_OK(surmise_filter_observe(filter, FAULTS_LEAK, FAULTS_LEAK_NO));
    CHECK_STATUS(surmise_filter_advance(filter, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
    CHECK_OK(surmise_filter_advance(filter, SURMISE_UNLIMITED));
    CHECK_OK(surmise_filter_marginal(filter, FAULTS_LEAK, leak, 2));
    CHECK(leak[FAULTS_LEAK_YES] == 1.0f);
}
