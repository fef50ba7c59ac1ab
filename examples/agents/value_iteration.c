/* A robot plans when to charge, from a table of what each action may lead to. */
#include <stdio.h>

#include "battery.h" /* from `surmise compile battery.csv -o battery --discount 0.95` */
#include "surmise.h"

static const char *name(uint32_t list, uint32_t index)
{
    const char *text = "?";
    surmise_names_get(battery_image, BATTERY_IMAGE_BYTES, list, index, &text);
    return text;
}

int main(void)
{
    static surmise_word memory[BATTERY_MEMORY_WORDS];
    surmise_mdp *mdp;
    if (surmise_mdp_init(battery_image, BATTERY_IMAGE_BYTES, NULL, memory, sizeof memory, &mdp)) return 1;
    if (surmise_mdp_run(mdp, SURMISE_UNLIMITED)) return 1;

    for (uint32_t state = BATTERY_STATE_FULL; state <= BATTERY_STATE_FLAT; state++) {
        uint32_t action;
        float value;
        if (surmise_mdp_action(mdp, state, &action) || surmise_mdp_value(mdp, state, &value)) return 1;
        printf("%s: %s, worth %.2f\n", name(SURMISE_NAMES_STATES, state),
               name(SURMISE_NAMES_ACTIONS, action), value);
    }
    return 0;
}
