/* A radio follows its compiled policy, and counts what it sends and what that costs. */
#include <stdio.h>

#include "radio.h" /* from `surmise compile radio.csv -o radio --actions-only` */
#include "surmise.h"

enum { STEPS = 100000, LONGEST_QUEUE = 3 };

static surmise_word policy_memory[RADIO_MEMORY_WORDS], dice_memory[SURMISE_RANDOM_MEMORY_WORDS];
static surmise_random *dice;
static uint32_t queue, channel = RADIO_CHANNEL_GOOD, sent, energy;

static int happens(uint32_t percent)
{
    return surmise_random_below(dice, 100) < percent;
}

/* Stands in for the hardware, with the probabilities of radio.csv. */
static void carry_out(uint32_t action)
{
    int is_good = channel == RADIO_CHANNEL_GOOD, arrives = 0;
    if (action == RADIO_ACTION_SEND) {
        energy += 1;
        arrives = happens(is_good ? 90 : 30);
    } else if (action == RADIO_ACTION_SHOUT) {
        energy += 3;
        arrives = happens(is_good ? 100 : 80);
    }
    sent += arrives;
    queue -= arrives;
    if (happens(50) && queue < LONGEST_QUEUE) queue++;
    if (happens(20)) channel = is_good ? RADIO_CHANNEL_POOR : RADIO_CHANNEL_GOOD;
}

int main(void)
{
    surmise_policy *policy;
    if (surmise_random_init(1, dice_memory, sizeof dice_memory, &dice)) return 1;
    if (surmise_policy_init(radio_image, RADIO_IMAGE_BYTES, NULL, policy_memory, sizeof policy_memory,
                            &policy)) return 1;

    for (uint32_t step = 0; step < STEPS; step++) {
        uint32_t state = RADIO_STATE(queue, channel), action;
        if (surmise_policy_draw(policy, state, surmise_random_bits(dice), &action)) return 1;
        carry_out(action);
    }
    printf("a step sent %.3f packets, for %.3f of energy\n", (double)sent / STEPS, (double)energy / STEPS);
    return 0;
}
