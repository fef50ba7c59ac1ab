/* Estimates the chance that a loud pump is badly worn, by Gibbs sampling. */
#include <stdio.h>

#include "pump.h" /* from `surmise compile pump.bif -o pump --method gibbs` */
#include "surmise.h"

int main(void)
{
    static surmise_word memory[PUMP_MEMORY_WORDS];
    surmise_gibbs_options options = SURMISE_GIBBS_OPTIONS_INIT;
    surmise_gibbs *sampler;
    options.sweeps = 5000;
    if (surmise_gibbs_init(pump_image, PUMP_IMAGE_BYTES, &options, memory, sizeof memory, &sampler)) return 1;
    if (surmise_gibbs_observe(sampler, PUMP_NOISE, PUMP_NOISE_LOUD)) return 1;

    surmise_status status;
    while ((status = surmise_gibbs_run(sampler, 500)) == SURMISE_PENDING) {
        /* The rest of the control loop goes here. */
    }
    if (status != SURMISE_OK) {
        puts(surmise_status_name(status));
        return 1;
    }
    float wear[PUMP_WEAR_COUNT], errors[PUMP_WEAR_COUNT];
    if (surmise_gibbs_marginal(sampler, PUMP_WEAR, wear, PUMP_WEAR_COUNT)) return 1;
    if (surmise_gibbs_standard_errors(sampler, PUMP_WEAR, errors, PUMP_WEAR_COUNT)) return 1;
    printf("P(severe wear) = %.3f +- %.3f\n", wear[PUMP_WEAR_SEVERE], errors[PUMP_WEAR_SEVERE]);
    return 0;
}
