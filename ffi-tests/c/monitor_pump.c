/* The tutorial's monitor, on a simulated pump that it has not seen. */
#include "check.h"
#include "monitor.h"
#include "pump_simulator.h"

void test_main(void)
{
    const uint32_t states[] = {PUMP_WEAR_GOOD, PUMP_WEAR_WORN, PUMP_WEAR_FAILING};
    struct pump pump = {.seed = 2026};
    float wear[PUMP_WEAR_COUNT];
    uint32_t right = 0, seen[3] = {0};
    MEASURE("init", CHECK_OK(monitor_start()));
    for (int tick = 0; tick < 600; tick++) {
        pump_tick(&pump);
        MEASURE("tick", CHECK_OK(monitor_tick(pump.vibration, pump.temperature, pump.flow, pump.current, wear)));
        digest(wear, sizeof wear);
        right += wear[states[pump.wear]] > 0.5f;
        seen[pump.wear]++;
    }
    MEASURE("tick with no readings", CHECK_OK(monitor_tick(NAN, NAN, NAN, NAN, wear)));
    CHECK(right >= 500 && seen[GOOD] < 400 && seen[WORN] < 400 && seen[FAILING] > 0);
    report("RAM bytes", PUMP_MEMORY_WORDS * sizeof(surmise_word));
    report("image bytes", PUMP_IMAGE_BYTES);
}
