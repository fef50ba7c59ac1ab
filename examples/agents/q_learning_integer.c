/* The heater of q_learning.c, on a chip with no floating-point unit.
 * make lib && cc examples/agents/q_learning_integer.c -Idist/host/include dist/host/lib/libsurmise.a */
#include <stdio.h>

#include "surmise.h"

#define ONE INT32_C(65536)
enum { COLD, MILD, WARM, STATES };
enum { WAIT, HEAT, ACTIONS };

static uint32_t allowed(uint32_t room) { return room == WARM ? 1u << WAIT : SURMISE_ALL_ACTIONS; }

int main(void)
{
    static surmise_word memory[SURMISE_Q_MEMORY_WORDS(STATES, ACTIONS)];
    surmise_decision_q16 decision = SURMISE_DECISION_Q16_INIT;
    surmise_q_integer *agent;
    if (surmise_q_init_integer(STATES, ACTIONS, -ONE, ONE, NULL, memory, sizeof memory, &agent)) return 1;

    for (uint32_t tick = 0, room = COLD; tick < 20000; tick++) {
        if (surmise_q_integer_act(agent, room, allowed(room), &decision)) return 1;
        uint32_t next = decision.action == HEAT ? room + 1 : room - (room > COLD);
        int32_t reward = (room == MILD) * ONE - (decision.action == HEAT) * ONE / 5 - (next == WARM) * ONE / 2;
        if (surmise_q_integer_observe(agent, room, decision.action, reward, next, allowed(next))) return 1;
        room = next;
    }

    static const char *const names[] = { "cold", "mild", "warm" };
    surmise_q_integer_freeze(agent, 1);
    for (uint32_t room = COLD; room < STATES; room++) {
        if (surmise_q_integer_act(agent, room, allowed(room), &decision)) return 1;
        printf("%s: %s\n", names[room], decision.action == HEAT ? "heat" : "wait");
    }
    return 0;
}
