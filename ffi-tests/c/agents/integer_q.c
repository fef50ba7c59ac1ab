/* The least that Q-learning in integers links, on the steps of q.c. */
#include "world.h"

enum { ONE = 65536 };

static surmise_word memory[SURMISE_Q_MEMORY_WORDS(STATES, ACTIONS)];
static const uint8_t falling[] = { 0, 1, 2, 3, 0, 1, 2, 0, 1, 0 };
static surmise_decision_q16 decision = SURMISE_DECISION_Q16_INIT;
static surmise_q_integer *agent;
static uint32_t longest_act, longest_observe;

static void act(uint32_t state, uint32_t allowed)
{
    measure_begin();
    surmise_status status = surmise_q_integer_act(agent, state, allowed, &decision);
    uint32_t instructions = measure_end("act");
    if (instructions > longest_act) longest_act = instructions;
    CHECK(status == SURMISE_OK && allowed >> decision.action & 1);
    digest(&decision, sizeof decision);
}

static void observe(uint32_t state, uint32_t action, int32_t reward, uint32_t next, uint32_t allowed)
{
    measure_begin();
    surmise_status status = surmise_q_integer_observe(agent, state, action, reward, next, allowed);
    uint32_t instructions = measure_end("observe");
    if (instructions > longest_observe) longest_observe = instructions;
    CHECK_OK(status);
}

static void learn(int32_t unit)
{
    surmise_q_integer_options options = SURMISE_Q_INTEGER_OPTIONS_INIT;
    uint32_t bits = 1;
    options.discount_q16 = ONE * 9 / 10;
    INIT_EXACTLY(surmise_q_init_integer, memory, &agent, STATES, ACTIONS, 0, 3 * unit, &options);

    /* Every mask, values that fall, rise or tie, and visits that fall or rise take each path. */
    for (uint32_t step = 0; step < 2048; step++) {
        bits = bits * 1664525u + 1013904223u;
        uint32_t state = step % STATES, allowed = step % 3 ? 15 : 1 + (bits >> 8) % 15;
        uint32_t next = state < 8 ? state : bits >> 28, action = falling[step / STATES % 10];
        act(state, allowed);
        if (state >= 4) action = 3 - action;
        int32_t reward = state % 4 == 0 ? 0 : (int32_t)(state % 2 ? action : 3 - action);
        observe(state, action, reward * unit, next, allowed);
    }
    do {
        act(1, SURMISE_ALL_ACTIONS);
    } while (decision.reason == SURMISE_REASON_EXPLORING);
    CHECK(decision.action == 3 && decision.visits == 13 && decision.value_q16 / unit >= 10);

    /* An agent in charge, through youth and old age, whose choice is sometimes overruled. */
    options.epsilon_q16 = ONE / 2;
    CHECK_OK(surmise_q_init_integer(1, ACTIONS, 0, 3 * unit, &options, memory, sizeof memory, &agent));
    for (uint32_t step = 0; step < 3000; step++) {
        act(0, SURMISE_ALL_ACTIONS);
        uint32_t action = step % 7 == 6 ? decision.action ^ 1 : decision.action;
        observe(0, action, (int32_t)action * unit, 0, SURMISE_ALL_ACTIONS);
    }
}

void test_main(void)
{
    /* The table's unit is finer than Q16's for the first rewards, and coarser for the second. */
    learn(ONE);
    learn(10000 * ONE + 1);
    report("act and observe: instructions", longest_act + longest_observe);
    report("RAM bytes", sizeof memory);
}
