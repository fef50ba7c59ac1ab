/* E³ opens a lock of 12 binary digits, which random tries would do once in 4,096. */
#include <stdio.h>

#include "surmise.h"

enum { DIGITS = 12, COMBINATION = 0x9b4 };

int main(void)
{
    /* The lock is certain, so each try has one successor, and is known after one visit. */
    static surmise_word memory[SURMISE_E3_MEMORY_WORDS(DIGITS, 2, 1)];
    surmise_e3_options options = SURMISE_E3_OPTIONS_INIT;
    surmise_e3 *agent;
    options.known = 1;
    if (surmise_e3_init(DIGITS, 2, 1, &options, memory, sizeof memory, &agent)) return 1;

    uint32_t digit = 0, wandering = 0, exploring = 0, opened = 0;
    for (int tick = 0; tick < 600; tick++) {
        surmise_decision decision = SURMISE_DECISION_INIT;
        if (surmise_e3_act(agent, digit, SURMISE_ALL_ACTIONS, &decision)) return 1;
        wandering += decision.reason == SURMISE_REASON_WANDERING;
        exploring += decision.reason == SURMISE_REASON_EXPLORING;

        int is_right = decision.action == (COMBINATION >> digit & 1u);
        int opens = is_right && digit == DIGITS - 1;
        uint32_t next = is_right && !opens ? digit + 1 : 0;
        if (surmise_e3_observe(agent, digit, decision.action, (float)opens, next,
                               SURMISE_ALL_ACTIONS)) return 1;
        opened += (uint32_t)opens;
        digit = next;
    }
    printf("%u ticks wandering and %u exploring; opened %u times\n", (unsigned)wandering,
           (unsigned)exploring, (unsigned)opened);
    return opened < 30;
}
