/* Q-learning as one would write it for a single controller: fixed sizes, a fixed rule for the
 * rate, and no masks, checks or record. It is the baseline for surmise_q. */
#ifndef PLAIN_Q_H
#define PLAIN_Q_H

#include <stdint.h>

typedef struct {
    float values[16][4];
    uint32_t visits[16][4];
    uint32_t random;
} plain_q;

__attribute__((noinline)) static uint32_t plain_q_act(plain_q *q, uint32_t state)
{
    uint32_t best = 0;
    q->random ^= q->random << 13;
    q->random ^= q->random >> 17;
    q->random ^= q->random << 5;
    if (q->random < UINT32_MAX / 10) return q->random % 4;
    for (uint32_t action = 1; action < 4; action++) {
        if (q->values[state][action] > q->values[state][best]) best = action;
    }
    return best;
}

__attribute__((noinline)) static void plain_q_observe(plain_q *q, uint32_t state, uint32_t action,
                                                      float reward, uint32_t next)
{
    float highest = q->values[next][0];
    float rate = 1.0f / (1.0f + 0.1f * (float)q->visits[state][action]++);
    for (uint32_t other = 1; other < 4; other++) {
        if (q->values[next][other] > highest) highest = q->values[next][other];
    }
    q->values[state][action] += rate * (reward + 0.9f * highest - q->values[state][action]);
}

#endif
