/* Prints simulated_log.csv: 20 runs of the simulated pump, with its true condition at each tick. */
#include <stdio.h>

#include "pump_simulator.h"

int main(void)
{
    static const char *const wear[] = {"good", "worn", "failing"}, *const inlet[] = {"clear", "blocked"};
    struct pump pump = {.seed = 1};
    puts("run,tick,vibration,temperature,flow,current,wear,inlet");
    for (int run = 1; run <= 20; run++) {
        pump.wear = pump.blocked = 0;
        for (int tick = 0; tick < 150; tick++) {
            pump_tick(&pump);
            const float readings[] = {pump.vibration, pump.temperature, pump.flow, pump.current};
            printf("%d,%d,", run, tick);
            for (int sensor = 0; sensor < 4; sensor++) {
                printf(isnan(readings[sensor]) ? "," : "%g,", readings[sensor]);
            }
            printf("%s,%s\n", wear[pump.wear], inlet[pump.blocked]);
        }
    }
    return 0;
}
