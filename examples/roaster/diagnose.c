/* Diagnoses a drum coffee roaster from its symptoms, a little work in each control tick. */
#include <stdio.h>
#include <stdlib.h>

#include "roaster.h" /* from `surmise compile roaster.csv -o roaster` */
#include "surmise.h"

#define WORK_PER_TICK 5000u
#define SUSPECTS 3u

static surmise_word memory[ROASTER_MEMORY_WORDS];

static surmise_status checked(surmise_status status)
{
    if (status < 0) {
        fprintf(stderr, "error: %s\n", surmise_status_name(status));
        exit(EXIT_FAILURE);
    }
    return status;
}

int main(void)
{
    surmise_noisy_or *roaster;
    uint32_t suspects[SUSPECTS];
    size_t count;

    checked(surmise_noisy_or_init(roaster_image, ROASTER_IMAGE_BYTES, NULL, memory, sizeof memory,
                                  &roaster));
    checked(surmise_noisy_or_observe(roaster, ROASTER_SMOKE, ROASTER_SMOKE_YES));
    checked(surmise_noisy_or_observe(roaster, ROASTER_LOWAIRFLOW, ROASTER_LOWAIRFLOW_YES));
    checked(surmise_noisy_or_observe(roaster, ROASTER_SLOWROAST, ROASTER_SLOWROAST_YES));
    checked(surmise_noisy_or_observe(roaster, ROASTER_HOTEXHAUST, ROASTER_HOTEXHAUST_NO));
    checked(surmise_noisy_or_observe(roaster, ROASTER_YELLOWFLAME, ROASTER_YELLOWFLAME_NO));

    while (checked(surmise_noisy_or_run(roaster, WORK_PER_TICK)) == SURMISE_PENDING) {
        /* The rest of the control loop goes here. */
    }

    checked(surmise_noisy_or_rank(roaster, suspects, SUSPECTS, &count));
    for (size_t place = 0; place < count; place++) {
        surmise_bounded posterior = SURMISE_BOUNDED_INIT;
        const char *name;
        checked(surmise_noisy_or_posterior(roaster, suspects[place], &posterior));
        checked(surmise_names_get(roaster_image, ROASTER_IMAGE_BYTES, SURMISE_NAMES_VARIABLES,
                                  suspects[place], &name));
        printf("%-17s %.3f, surely in [%.4f, %.4f]\n", name, (double)posterior.estimate,
               (double)posterior.low, (double)posterior.high);
    }
    return EXIT_SUCCESS;
}
