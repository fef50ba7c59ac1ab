/* The pump's diagnosis from standalone C. */
#include <stdio.h>

#include "pump.h" /* from `surmise compile pump.bif -o pump --standalone` */

static pump_scratch scratch;

int main(void)
{
    uint16_t readings[PUMP_VARIABLES];
    float marginals[PUMP_MARGINALS];
    for (int i = 0; i < PUMP_VARIABLES; i++) readings[i] = PUMP_NO_READING;
    readings[PUMP_NOISE] = PUMP_NOISE_LOUD;
    readings[PUMP_HEAT] = PUMP_HEAT_HOT;

    int32_t status = pump_infer(readings, &scratch, marginals);
    if (status != 0) return 1;
    float worn = marginals[PUMP_WEAR_AT + PUMP_WEAR_SEVERE];

    printf("severe wear: %.4f\n", (double)worn);
    return 0;
}
