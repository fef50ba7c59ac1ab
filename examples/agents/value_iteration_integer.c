/* A robot plans when to charge, on a chip with no floating-point unit.
 * surmise compile examples/models/battery.csv -o out/battery --discount 0.95 --integer
 * make lib && cc examples/agents/value_iteration_integer.c out/battery.c -Iout -Idist/host/include \
 *     dist/host/lib/libsurmise.a */
#include <stdio.h>

#include "battery.h"
#include "surmise.h"

int main(void)
{
    static surmise_word memory[BATTERY_MEMORY_WORDS];
    surmise_mdp *mdp;
    if (surmise_mdp_init_integer(battery_image, BATTERY_IMAGE_BYTES, NULL, memory, sizeof memory, &mdp)) return 1;
    while (surmise_mdp_run(mdp, 100) == SURMISE_PENDING) {
        /* The rest of the control loop goes here. */
    }

    for (uint32_t state = BATTERY_STATE_FULL; state <= BATTERY_STATE_LOW; state++) {
        uint32_t action;
        int64_t value;
        if (surmise_mdp_action(mdp, state, &action) || surmise_mdp_value_q16(mdp, state, &value)) return 1;
        int cents = (int)(value * 100 / 65536);
        printf("%s: action %d, worth %d.%02d\n", state ? "low" : "full", (int)action, cents / 100, cents % 100);
    }
    return 0;
}
