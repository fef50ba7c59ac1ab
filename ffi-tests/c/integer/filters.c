/* A two-slice network and two HMMs, against their unrolled networks. */
#include "../ram_store.h"
#include "close.h"
#include "drill.h"
#include "expected.h"
#include "faults.h"
#include "weather.h"

static surmise_word memory[FAULTS_MEMORY_WORDS];

static void two_faults(void)
{
    surmise_filter *filter;
    surmise_store *store = open_store(sizeof memory);
    surmise_status status;
    uint32_t leak[2];
    int32_t log_evidence;
    CHECK_OK(surmise_filter_init(faults_image, FAULTS_IMAGE_BYTES, NULL, memory, sizeof memory, &filter));
    CHECK_STATUS(surmise_filter_observe_value(filter, FAULTS_ALARM, surmise_fixed(1, 0)), SURMISE_UNSUPPORTED);
    for (uint32_t tick = 0; tick < 10; tick++) {
        CHECK_OK(surmise_filter_observe(filter, FAULTS_ALARM, FAULTS_ALARM_RINGING));
        MEASURE("tick", CHECK_OK(surmise_filter_advance(filter, SURMISE_UNLIMITED)));
        CHECK_OK(surmise_filter_marginal_q16(filter, FAULTS_LEAK, leak, 2));
        CHECK_CLOSE(leak[FAULTS_LEAK_YES], leaks[tick]);
        digest(leak, sizeof leak);
    }
    while ((status = surmise_filter_save(filter, store)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    CHECK_OK(surmise_filter_reset(filter));
    CHECK_OK(surmise_filter_load(filter, store));
    CHECK_OK(surmise_filter_log_evidence_q16(filter, &log_evidence));
    CHECK_CLOSE(log_evidence, surprise[0]);
    while ((status = surmise_filter_predict(filter, 20, 100)) == SURMISE_PENDING) {}
    CHECK_OK(surmise_filter_forecast_q16(filter, FAULTS_LEAK, leak, 2));
    CHECK_CLOSE(leak[FAULTS_LEAK_YES], leaks[10]);
    CHECK_OK(surmise_filter_observe(filter, FAULTS_LEAK, FAULTS_LEAK_YES));
    CHECK_OK(surmise_filter_advance(filter, SURMISE_UNLIMITED));
    CHECK_OK(surmise_filter_observe(filter, FAULTS_LEAK, FAULTS_LEAK_NO));
    CHECK_STATUS(surmise_filter_advance(filter, SURMISE_UNLIMITED), SURMISE_IMPOSSIBLE_EVIDENCE);
}

/* `answers` has the last belief, and the log likelihood. */
static void follow(const uint32_t *image, size_t bytes, const uint32_t *answers)
{
    surmise_hmm *hmm;
    uint32_t belief[3];
    int64_t log_likelihood;
    CHECK_OK(surmise_hmm_init(image, bytes, NULL, memory, sizeof memory, &hmm));
    for (size_t step = 0; step < COUNT(symbols); step++) {
        MEASURE("HMM step", CHECK_OK(surmise_hmm_update(hmm, 0, symbols[step])));
    }
    CHECK_STATUS(surmise_hmm_belief_q16(hmm, belief, 2), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_hmm_belief_q16(hmm, belief, 3));
    CHECK_OK(surmise_hmm_log_likelihood_q16(hmm, &log_likelihood));
    for (size_t state = 0; state < 3; state++) CHECK_CLOSE(belief[state], answers[state]);
    CHECK(log_likelihood < 0);
    CHECK_CLOSE(log_likelihood, answers[3]);
    digest(belief, sizeof belief);
}

void test_main(void)
{
    two_faults();
    follow(drill_image, DRILL_IMAGE_BYTES, drill_answers);
    follow(weather_image, WEATHER_IMAGE_BYTES, weather_answers);
}
