/* Each tick, four sensors of a pump become a diagnosis. main.c goes on to choose an action. */
#include <stdio.h>
#include <stdlib.h>

#include "pump.h" /* from `surmise compile pump.bif -o pump` */
#include "surmise.h"

#define NO_READING UINT32_MAX

static surmise_word memory[PUMP_MEMORY_WORDS];

static const uint32_t sensors[] = {PUMP_NOISE, PUMP_FLOW, PUMP_CURRENT, PUMP_HEAT};

static const struct {
    const char *story;
    uint32_t readings[4];
} ticks[] = {
    {"all normal", {PUMP_NOISE_QUIET, PUMP_FLOW_NORMAL, PUMP_CURRENT_NORMAL, PUMP_HEAT_NORMAL}},
    {"loud", {PUMP_NOISE_LOUD, PUMP_FLOW_NORMAL, PUMP_CURRENT_NORMAL, PUMP_HEAT_NORMAL}},
    {"loud, low flow", {PUMP_NOISE_LOUD, PUMP_FLOW_LOW, PUMP_CURRENT_LOW, NO_READING}},
    {"loud, hot", {PUMP_NOISE_LOUD, PUMP_FLOW_NORMAL, PUMP_CURRENT_HIGH, PUMP_HEAT_HOT}},
};

static surmise_status checked(surmise_status status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", surmise_status_name(status));
        exit(1);
    }
    return status;
}

int main(void)
{
    surmise_bn *net;
    checked(surmise_bn_init(pump_image, PUMP_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
    printf("%u bytes of flash, %u of RAM\n\n", PUMP_IMAGE_BYTES, (unsigned)sizeof memory);
    printf("readings         worn   clogged\n");

    for (size_t tick = 0; tick < sizeof ticks / sizeof ticks[0]; tick++) {
        for (size_t i = 0; i < 4; i++) {
            uint32_t state = ticks[tick].readings[i];
            checked(state == NO_READING ? surmise_bn_forget(net, sensors[i])
                                        : surmise_bn_observe(net, sensors[i], state));
        }
        while (checked(surmise_bn_run(net, 100)) == SURMISE_PENDING) {
            /* The rest of the control loop goes here: no call takes long. */
        }
        float wear[PUMP_WEAR_COUNT], clog[PUMP_CLOG_COUNT];
        checked(surmise_bn_marginal(net, PUMP_WEAR, wear, PUMP_WEAR_COUNT));
        checked(surmise_bn_marginal(net, PUMP_CLOG, clog, PUMP_CLOG_COUNT));
        printf("%-16s %.3f  %.3f\n", ticks[tick].story, wear[PUMP_WEAR_SEVERE], clog[PUMP_CLOG_YES]);
    }
    return 0;
}
