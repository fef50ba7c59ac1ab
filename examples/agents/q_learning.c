/* A heater learns when to run, and is never allowed to while the room is warm. */
#include <stdio.h>

#include "surmise.h"

enum { COLD, MILD, WARM, STATES };
enum { WAIT, HEAT, ACTIONS };

static uint32_t allowed(uint32_t room)
{
    return room == WARM ? 1u << WAIT : SURMISE_ALL_ACTIONS;
}

int main(void)
{
    static surmise_word memory[SURMISE_Q_MEMORY_WORDS(STATES, ACTIONS)];
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_q *agent;
    if (surmise_q_init(STATES, ACTIONS, NULL, memory, sizeof memory, &agent)) return 1;

    uint32_t room = COLD;
    for (int tick = 0; tick < 20000; tick++) {
        if (surmise_q_act(agent, room, allowed(room), &decision)) return 1;
        /* Here a real controller would drive the heater, and read its sensor. */
        uint32_t next = decision.action == HEAT ? room + 1 : room - (room > COLD);
        float reward = (room == MILD ? 1.0f : 0.0f) - (decision.action == HEAT ? 0.2f : 0.0f) -
                       (next == WARM ? 0.5f : 0.0f);
        if (surmise_q_observe(agent, room, decision.action, reward, next, allowed(next))) return 1;
        room = next;
    }

    static const char *const names[] = { "cold", "mild", "warm" };
    surmise_q_freeze(agent, 1);
    for (room = COLD; room < STATES; room++) {
        if (surmise_q_act(agent, room, allowed(room), &decision)) return 1;
        printf("%s: %s\n", names[room], decision.action == HEAT ? "heat" : "wait");
    }
    return 0;
}
