/* The least that Q-learning links: init, act and observe. */
#include "plain_q.h"
#include "world.h"

static surmise_word memory[SURMISE_Q_MEMORY_WORDS(STATES, ACTIONS)];
static const uint8_t falling[] = { 0, 1, 2, 3, 0, 1, 2, 0, 1, 0 };
static plain_q plain = { .random = 1 };

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

void test_main(void)
{
    surmise_q_options options = SURMISE_Q_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_q *agent;
    uint32_t bits = 1, act = 0, observe = 0, plain_act = 0, plain_observe = 0;
    options.discount = 0.9f;
    INIT_EXACTLY(surmise_q_init, memory, &agent, STATES, ACTIONS, &options);

    /* Every mask, values that fall, rise or tie, and visits that fall or rise take each path. */
    for (uint32_t step = 0; step < 2048; step++) {
        surmise_status status;
        bits = bits * 1664525u + 1013904223u;
        uint32_t state = step % STATES, allowed = step % 3 ? 15 : 1 + (bits >> 8) % 15;
        uint32_t next = state < 8 ? state : bits >> 28, action = falling[step / STATES % 10];
        measure_begin();
        status = surmise_q_act(agent, state, allowed, &decision);
        act = larger(act, measure_end("act"));
        CHECK(status == SURMISE_OK && allowed >> decision.action & 1);
        digest(&decision, sizeof decision);

        if (state >= 4) action = 3 - action;
        float reward = state % 4 == 0 ? 0.0f : (float)(state % 2 ? action : 3 - action);
        measure_begin();
        status = surmise_q_observe(agent, state, action, reward, next, allowed);
        observe = larger(observe, measure_end("observe"));
        CHECK_OK(status);

        measure_begin();
        uint32_t plain_choice = plain_q_act(&plain, state);
        plain_act = larger(plain_act, measure_end(NULL));
        digest_u32(plain_choice);
        measure_begin();
        plain_q_observe(&plain, state, action, reward, next);
        plain_observe = larger(plain_observe, measure_end(NULL));
    }
    do {
        CHECK_OK(surmise_q_act(agent, 1, SURMISE_ALL_ACTIONS, &decision));
    } while (decision.reason == SURMISE_REASON_EXPLORING);
    CHECK(decision.action == 3 && decision.visits == 13 && decision.value > 10.0f);

    /* An agent in charge, through youth and old age, whose choice is sometimes overruled. */
    options.epsilon = 0.5f;
    CHECK_OK(surmise_q_init(1, ACTIONS, &options, memory, sizeof memory, &agent));
    for (uint32_t step = 0; step < 10000; step++) {
        surmise_status status;
        measure_begin();
        status = surmise_q_act(agent, 0, SURMISE_ALL_ACTIONS, &decision);
        act = larger(act, measure_end("act"));
        CHECK_OK(status);
        uint32_t action = step % 7 == 6 ? decision.action ^ 1 : decision.action;
        measure_begin();
        status = surmise_q_observe(agent, 0, action, (float)action, 0, SURMISE_ALL_ACTIONS);
        observe = larger(observe, measure_end("observe"));
        CHECK_OK(status);
    }
    report("act and observe: instructions", act + observe);
    report("plain C, with no masks, checks or record: instructions", plain_act + plain_observe);
    report("RAM bytes", sizeof memory);
}
