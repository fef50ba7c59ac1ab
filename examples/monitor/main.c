/* Runs the monitor beside a simulated pump, and prints a line whenever its verdict changes. */
#include <stdio.h>

#include "monitor.h"
#include "pump_simulator.h"

enum { TICKS = 300 };

int main(void)
{
    static const char *const names[] = {
        [PUMP_WEAR_GOOD] = "good", [PUMP_WEAR_WORN] = "worn", [PUMP_WEAR_FAILING] = "failing"};
    /* The simulator has numbers of its own for the bearing's states. */
    static const uint32_t states[] = {
        [GOOD] = PUMP_WEAR_GOOD, [WORN] = PUMP_WEAR_WORN, [FAILING] = PUMP_WEAR_FAILING};
    struct pump pump = {.seed = 2}; /* The log was made with another seed. */
    uint32_t verdict = PUMP_WEAR_GOOD;
    int right = 0;
    if (monitor_start() != SURMISE_OK) return 1;

    for (int tick = 0; tick < TICKS; tick++) {
        float wear[PUMP_WEAR_COUNT];
        pump_tick(&pump); /* Real firmware reads its sensors here. */
        if (monitor_tick(pump.vibration, pump.temperature, pump.flow, pump.current, wear)) return 1;

        for (uint32_t state = 0; state < PUMP_WEAR_COUNT; state++) {
            if (state != verdict && wear[state] > 0.8f) {
                verdict = state;
                printf("tick %3d: %-7s with probability %.2f; in truth %s\n", tick, names[state],
                       wear[state], names[states[pump.wear]]);
            }
        }
        right += verdict == states[pump.wear];
    }
    printf("the verdict was right on %d of %d ticks\n", right, TICKS);
    return 0;
}
