/* Prints the seconds in a tick of Q-learning: through the C API, and then in plain C. Both learn
 * the same random world, and the fastest of several runs counts. */
#include <stdio.h>
#include <time.h>

#include "plain_q.h"
#include "surmise.h"

enum { STATES = 16, ACTIONS = 4, TICKS = 1000000, RUNS = 15 };

static surmise_q *agent;
static plain_q plain = { .random = 1 };

/* Returns the processor time, or a negative number after an error. */
static double run(int is_plain)
{
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_status status = SURMISE_OK;
    uint32_t state = 0, bits = 1;
    clock_t start = clock();
    for (int tick = 0; tick < TICKS; tick++) {
        if (is_plain) decision.action = plain_q_act(&plain, state);
        else status |= surmise_q_act(agent, state, SURMISE_ALL_ACTIONS, &decision);
        bits = bits * 1664525u + 1013904223u;
        uint32_t next = (state + decision.action + (bits >> 30)) % STATES;
        float reward = (float)next;
        if (is_plain) plain_q_observe(&plain, state, decision.action, reward, next);
        else status |= surmise_q_observe(agent, state, decision.action, reward, next, SURMISE_ALL_ACTIONS);
        state = next;
    }
    return status == SURMISE_OK ? (double)(clock() - start) / CLOCKS_PER_SEC : -1.0;
}

int main(void)
{
    static surmise_word memory[SURMISE_Q_MEMORY_WORDS(STATES, ACTIONS)];
    surmise_q_options options = SURMISE_Q_OPTIONS_INIT;
    double fastest[2] = { 1e9, 1e9 };
    options.discount = 0.9f;
    if (surmise_q_init(STATES, ACTIONS, &options, memory, sizeof memory, &agent)) return 1;
    for (int turn = 0; turn < 2 * RUNS; turn++) {
        double seconds = run(turn % 2);
        if (seconds < 0.0) return 1;
        if (seconds < fastest[turn % 2]) fastest[turn % 2] = seconds;
    }
    printf("%g %g\n", fastest[0] / TICKS, fastest[1] / TICKS);
    return 0;
}
