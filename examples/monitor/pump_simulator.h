/* A simulated pump. Every figure here is invented; none comes from a real machine.
 *
 * Its bearing wears in stages, and its inlet blocks and clears. Four noisy sensors feel both, and
 * each drops a fifth of its readings. */
#ifndef PUMP_SIMULATOR_H
#define PUMP_SIMULATOR_H

#include <math.h>
#include <stdint.h>

enum { GOOD, WORN, FAILING };

struct pump {
    uint32_t seed, wear, blocked;
    /* In ADC counts, degrees Celsius, litres a minute and ADC counts; NaN when dropped. */
    float vibration, temperature, flow, current;
};

/* A number below 1,000. */
static int32_t pump_draw(struct pump *pump)
{
    pump->seed = pump->seed * 1664525u + 1013904223u;
    return (int32_t)((pump->seed >> 8) % 1000u);
}

/* Adds bell-shaped noise, rounds to a whole number, and divides by `scale`. */
static float pump_sense(struct pump *pump, int32_t mean, int32_t deviation, float scale)
{
    int32_t noise = -1500;
    for (int term = 0; term < 3; term++) {
        noise += pump_draw(pump);
    }
    return pump_draw(pump) < 200 ? NAN : (float)(mean + noise * deviation / 500) / scale;
}

static void pump_tick(struct pump *pump)
{
    if (pump_draw(pump) < (pump->wear == FAILING ? 40 : 15)) {
        pump->wear = (pump->wear + 1) % 3; /* A failing bearing is replaced. */
    }
    if (pump_draw(pump) < (pump->blocked ? 50 : 20)) {
        pump->blocked = !pump->blocked;
    }
    int32_t wear = (int32_t)pump->wear, blocked = (int32_t)pump->blocked;
    pump->vibration = pump_sense(pump, 700 + 250 * wear + 120 * blocked, 200, 1.0f);
    pump->temperature = pump_sense(pump, 550 + 70 * wear + 30 * blocked, 70, 10.0f);
    pump->flow = pump_sense(pump, 420 - 30 * wear - 120 * blocked, 60, 10.0f);
    pump->current = pump_sense(pump, 2000 + 150 * wear - 200 * blocked, 200, 1.0f);
}

#endif
