/* A robot works until its battery is flat. An agent watches, makes trials, and then advises. */
#include <stdio.h>

#include "battery.h" /* from `surmise compile battery.csv -o battery`, for the names alone */
#include "surmise.h"

enum { FULL = BATTERY_STATE_FULL, LOW = BATTERY_STATE_LOW, FLAT = BATTERY_STATE_FLAT };
enum { WORK = BATTERY_ACTION_WORK, IDLE = BATTERY_ACTION_IDLE, CHARGE = BATTERY_ACTION_CHARGE };
enum { STATES = BATTERY_STATE_COUNT, ACTIONS = BATTERY_ACTION_COUNT, SUCCESSORS = 2 };
enum { WATCHING, TRYING, ADVISING, STAGES, TICKS_A_STAGE = 2000 };

static surmise_word memory[SURMISE_MODEL_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS)];
static surmise_word dice_memory[SURMISE_RANDOM_MEMORY_WORDS];
static surmise_random *dice;

/* The controller that is already in service. */
static uint32_t rule(uint32_t state)
{
    return state == FLAT ? CHARGE : WORK;
}

/* A bit for each action that the agent may choose. */
static uint32_t allowed(uint32_t state)
{
    if (state == FULL) return 1u << WORK | 1u << IDLE;
    return state == LOW ? SURMISE_ALL_ACTIONS : 1u << CHARGE;
}

struct step {
    uint32_t next;
    float reward;
};

/* Stands in for the robot, with the probabilities of battery.csv. */
static struct step carry_out(uint32_t state, uint32_t action)
{
    uint32_t luck = surmise_random_below(dice, 100);
    if (action == IDLE) return (struct step){state, 0.5f};
    if (state == FULL) return (struct step){luck < 70 ? FULL : LOW, 3.0f};
    if (state == LOW && action == CHARGE) return (struct step){FULL, 0.0f};
    if (state == LOW) return luck < 60 ? (struct step){LOW, 3.0f} : (struct step){FLAT, -5.0f};
    return luck < 90 ? (struct step){LOW, -1.0f} : (struct step){SURMISE_TERMINAL, -10.0f};
}

int main(void)
{
    static const char *const names[] = {"watching", "trying", "advising"};
    surmise_model *agent;
    if (surmise_random_init(1, dice_memory, sizeof dice_memory, &dice)) return 1;
    if (surmise_model_init(STATES, ACTIONS, SUCCESSORS, NULL, memory, sizeof memory, &agent)) return 1;
    if (surmise_model_use_optimism(agent, 1, 0.1f)) return 1;

    uint32_t state = FULL;
    for (int stage = WATCHING; stage < STAGES; stage++) {
        int overruled = 0, ruined = 0;
        float earned = 0.0f;
        for (int tick = 0; tick < TICKS_A_STAGE; tick++) {
            surmise_fallback fallback = SURMISE_FALLBACK_INIT;
            surmise_decision decision = SURMISE_DECISION_INIT;
            decision.action = fallback.action = rule(state);
            if (stage == TRYING && tick % 10 == 0) {
                if (surmise_model_act(agent, state, allowed(state), &decision)) return 1;
            } else if (stage == ADVISING) {
                if (surmise_model_act_or_defer(agent, state, allowed(state), &fallback, &decision)) return 1;
            }
            struct step step = carry_out(state, decision.action);
            if (surmise_model_observe(agent, state, decision.action, step.reward, step.next,
                                      allowed(step.next))) return 1;

            earned += step.reward;
            overruled += decision.action != fallback.action;
            ruined += step.next == SURMISE_TERMINAL;
            state = step.next == SURMISE_TERMINAL ? FULL : step.next; /* A ruined battery is replaced. */
        }
        printf("%-8s  %5.2f a tick, %3d overruled, %2d batteries ruined\n", names[stage],
               earned / TICKS_A_STAGE, overruled, ruined);
    }
    return 0;
}
