#include "lift.h"

#include <stdbool.h>
#include <string.h>

#define DISCOUNT 0.95f
#define TRY(call)                                  \
    do {                                           \
        surmise_status status_ = (call);           \
        if (status_ != SURMISE_OK) return status_; \
    } while (0)

enum { STATES = 96, SUCCESSORS = 8, TOP_FLOOR = 3, FULL = 2 };
enum { RISE, SINK, OPEN, ACTIONS };

/* The lift. */

typedef struct {
    uint32_t floor, load, calls; /* bit 0 of `calls` is floor 1 */
} lift;

static const float call_chances[TOP_FLOOR] = { 0.05f, 0.10f, 0.15f };

static lift unpack(uint32_t state)
{
    return (lift){ state / 24, state / 8 % 3, state % 8 };
}

static bool can_board(lift now)
{
    return now.floor > 0 && now.calls >> (now.floor - 1) & 1u && now.load < FULL;
}

/* Changes `state` to what the action leaves, before any new calls, and returns the reward. */
static float operate(uint32_t *state, uint32_t action)
{
    lift now = unpack(*state);
    if (action == RISE) now.floor += now.floor < TOP_FLOOR;
    else if (action == SINK) now.floor -= now.floor > 0;
    else if (now.floor == 0) now.load = 0;
    else if (can_board(now)) now.calls ^= 1u << (now.floor - 1), now.load++;
    *state = now.floor * 24 + now.load * 8 + now.calls;
    return -(float)(now.load + (now.calls & 1u) + (now.calls >> 1 & 1u) + (now.calls >> 2));
}

/* The controller that is there already: it fetches the highest call, and collects on the way. */
static uint32_t existing_action(uint32_t state)
{
    lift now = unpack(state);
    if (can_board(now) || (now.floor == 0 && now.load > 0)) return OPEN;
    return now.load < FULL && now.calls >> now.floor != 0 ? RISE : SINK;
}

/* Its exact values, for comparison only. The learners never see this model. */

static surmise_status add_pair(surmise_mdp_builder *builder, uint32_t state, uint32_t action)
{
    uint32_t after = state, next[SUCCESSORS];
    float reward = operate(&after, action), chances[SUCCESSORS];
    for (uint32_t calls = 0; calls < SUCCESSORS; calls++) {
        next[calls] = after | calls;
        chances[calls] = 1.0f;
        for (int bit = 0; bit < TOP_FLOOR; bit++) {
            chances[calls] *= calls >> bit & 1u ? call_chances[bit] : 1.0f - call_chances[bit];
        }
    }
    return surmise_mdp_builder_add(builder, state, action, reward, next, chances, SUCCESSORS);
}

/* The value of a policy, or with none, the optimum. */
static surmise_status exact_value(const uint8_t *policy, float *value)
{
    enum { PAIRS = STATES * ACTIONS, TRANSITIONS = PAIRS * SUCCESSORS };
    static surmise_word model[SURMISE_MDP_BUILDER_WORDS(STATES, PAIRS, TRANSITIONS)];
    static surmise_word memory[SURMISE_MDP_MEMORY_WORDS(STATES)];
    surmise_mdp_builder *builder;
    surmise_mdp *solver;
    const void *image;
    size_t bytes;
    TRY(surmise_mdp_builder_init(STATES, ACTIONS, PAIRS, TRANSITIONS, DISCOUNT, model, sizeof model,
                                 &builder));
    for (uint32_t pair = 0; pair < PAIRS; pair++) {
        uint32_t state = pair / ACTIONS, action = pair % ACTIONS;
        if (!policy || policy[state] == action) TRY(add_pair(builder, state, action));
    }
    TRY(surmise_mdp_builder_finish(builder, &image, &bytes));
    TRY(surmise_mdp_init(image, bytes, NULL, memory, sizeof memory, &solver));
    TRY(surmise_mdp_run(solver, SURMISE_UNLIMITED));
    return surmise_mdp_value(solver, 0, value);
}

surmise_status lift_optimum(float *value)
{
    return exact_value(NULL, value);
}

surmise_status lift_existing_value(float *value)
{
    uint8_t policy[STATES];
    for (uint32_t state = 0; state < STATES; state++) policy[state] = (uint8_t)existing_action(state);
    return exact_value(policy, value);
}

/* The device: its RAM, its flash, and an agent of either kind. */

typedef struct {
    surmise_word memory[SURMISE_E3_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS)];
    surmise_word store_memory[SURMISE_STORE_MEMORY_WORDS(64)];
    surmise_store *store;
    surmise_q *q; /* one of these two is null */
    surmise_e3 *e3;
} ram;

/* The two agents have the same calls. */
#define AGENT(verb, ...) \
    (device.q ? surmise_q_##verb(device.q, __VA_ARGS__) : surmise_e3_##verb(device.e3, __VA_ARGS__))

static ram device;
static uint8_t flash[2][sizeof device.memory];

static surmise_status read_flash(void *user, uint32_t slot, size_t offset, void *bytes, size_t count)
{
    (void)user;
    memcpy(bytes, &flash[slot][offset], count);
    return SURMISE_OK;
}

static surmise_status write_flash(void *user, uint32_t slot, size_t offset, const void *bytes,
                                  size_t count)
{
    (void)user;
    if (offset == 0) memset(flash[slot], 0xff, sizeof flash[slot]);
    memcpy(&flash[slot][offset], bytes, count);
    return SURMISE_OK;
}

/* What firmware does at every start. */
static surmise_status boot(lift_learner learner, uint32_t seed)
{
    surmise_medium medium = SURMISE_MEDIUM_INIT;
    memset(&device, 0, sizeof device);
    if (learner == Q_LEARNING) {
        surmise_q_options options = SURMISE_Q_OPTIONS_INIT;
        options.seed = seed;
        TRY(surmise_q_init(STATES, ACTIONS, &options, device.memory, sizeof device.memory, &device.q));
        TRY(surmise_q_set_rate(device.q, SURMISE_RATE_POLYNOMIAL, 0.6f));
    } else {
        surmise_e3_options options = SURMISE_E3_OPTIONS_INIT;
        options.lowest_reward = -(TOP_FLOOR + FULL);
        options.highest_reward = 0.0f;
        options.known = 50;
        options.budget = 400;
        TRY(surmise_e3_init(STATES, ACTIONS, SUCCESSORS, &options, device.memory,
                            sizeof device.memory, &device.e3));
    }
    medium.slot_bytes = sizeof flash[0];
    medium.read = read_flash;
    medium.write = write_flash;
    TRY(surmise_store_init(&medium, device.store_memory, sizeof device.store_memory, &device.store));
    surmise_status loaded = AGENT(load, device.store);
    return loaded == SURMISE_NOT_FOUND ? SURMISE_OK : loaded;
}

static surmise_status serve(uint32_t *state, uint32_t steps, bool in_charge, surmise_random *random)
{
    for (; steps > 0; steps--) {
        surmise_decision decision = SURMISE_DECISION_INIT;
        uint32_t next = *state;
        if (in_charge) TRY(AGENT(act, *state, SURMISE_ALL_ACTIONS, &decision));
        else decision.action = existing_action(*state);
        float reward = operate(&next, decision.action);
        for (int bit = 0; bit < TOP_FLOOR; bit++) {
            next |= (uint32_t)(surmise_random_uniform(random) < call_chances[bit]) << bit;
        }
        TRY(AGENT(observe, *state, decision.action, reward, next, SURMISE_ALL_ACTIONS));
        *state = next;
    }
    return SURMISE_OK;
}

/* The value of the frozen agent, which leaves to the existing controller what it has seldom tried. */
static surmise_status judge(float *value)
{
    uint8_t policy[STATES];
    TRY(AGENT(freeze, 1));
    for (uint32_t state = 0; state < STATES; state++) {
        surmise_decision decision = SURMISE_DECISION_INIT;
        surmise_fallback fallback = SURMISE_FALLBACK_INIT;
        fallback.action = existing_action(state);
        TRY(AGENT(act_or_defer, state, SURMISE_ALL_ACTIONS, &fallback, &decision));
        policy[state] = (uint8_t)decision.action;
    }
    TRY(AGENT(freeze, 0));
    return exact_value(policy, value);
}

static surmise_status save(uint32_t most_chunks)
{
    surmise_status status = SURMISE_PENDING;
    while (status == SURMISE_PENDING && most_chunks-- > 0) status = AGENT(save, device.store);
    return status;
}

surmise_status lift_learn(lift_learner learner, uint32_t steps, uint32_t seed, lift_life *life)
{
    surmise_word memory[SURMISE_RANDOM_MEMORY_WORDS];
    surmise_random *calls;
    uint32_t state = 0;
    TRY(surmise_random_init(~seed, memory, sizeof memory, &calls));
    memset(flash, 0xff, sizeof flash);

    TRY(boot(learner, seed));
    TRY(serve(&state, steps, false, calls));
    TRY(judge(&life->after_shadowing));

    TRY(serve(&state, steps, true, calls));
    TRY(save(UINT32_MAX));
    TRY(judge(&life->when_saved));

    TRY(serve(&state, steps / 10, true, calls));
    if (save(10) != SURMISE_PENDING) return SURMISE_OUT_OF_ORDER;
    TRY(boot(learner, seed));
    TRY(judge(&life->after_power_cut));

    TRY(serve(&state, steps, true, calls));
    return judge(&life->at_the_end);
}
