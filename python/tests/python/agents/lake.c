/* Firmware on the frozen lake. Each agent loads what Python trained, goes on exploring and learning,
 * and saves. It prints its decisions and then its flash, for lake.py to compare. */
#include "agents/slots.h"

#include "lake.h"

#define MEMORY memory, sizeof memory

static surmise_word memory[SURMISE_E3_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS)];

static void show(uint32_t number)
{
    print(" ");
    print_u32(number);
}

static void show_flash(void)
{
    for (size_t offset = 0; offset < sizeof slots; offset += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)slots + offset, sizeof word);
        show(word);
    }
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The lake's own table, with luck that does not depend on the agent. */
static uint32_t slide(uint32_t tick, uint32_t state, uint32_t action)
{
    return next_states[(state * ACTIONS + action) * SUCCESSORS + luck[tick]];
}

#define START(name, kind)                                                        \
    surmise_store *store = flashed(TAG, name##_snapshot, sizeof name##_snapshot); \
    CHECK_OK(surmise_##kind##_load(kind, store));                                \
    print("decisions " #name)

#define FINISH(name, kind)                                                       \
    surmise_status status;                                                       \
    while ((status = surmise_##kind##_save(kind, store)) == SURMISE_PENDING) {}  \
    CHECK_OK(status);                                                            \
    print("\nflash " #name);                                                     \
    show_flash();                                                                \
    print("\n")

#define SHOW(decision, value) \
    show(decision.action), show(decision.reason), show(value), show(decision.visits)

/* A reward of 1 is `one`. */
#define GO_ON(name, kind, decision, value, one)                                              \
    do {                                                                                     \
        START(name, kind);                                                                   \
        for (uint32_t tick = 0, state = 0; tick < COUNT(luck); tick++) {                     \
            CHECK_OK(surmise_##kind##_act(kind, state, masks[state], &decision));            \
            SHOW(decision, value);                                                           \
            uint32_t next = slide(tick, state, decision.action);                             \
            CHECK_OK(surmise_##kind##_observe(kind, state, decision.action, next == GOAL ? one : 0, \
                                              ends[next] ? SURMISE_TERMINAL : next, masks[next])); \
            state = ends[next] ? 0 : next;                                                   \
        }                                                                                    \
        FINISH(name, kind);                                                                  \
    } while (0)

/* A cell's features are the tiles of its row and column. */
static const surmise_features *tiled(uint32_t state, surmise_features *features, uint32_t *indices)
{
    static const surmise_axis axes[] = {{0.0f, 3.0f, 2}, {0.0f, 3.0f, 2}};
    const float point[] = {(float)(state / 4), (float)(state % 4)};
    CHECK_OK(surmise_tile_code(axes, point, COUNT(axes), FEATURES, indices, TILINGS));
    features->count = TILINGS;
    features->indices = indices;
    return features;
}

static void linear_goes_on(void)
{
    surmise_features here = SURMISE_FEATURES_INIT, there = SURMISE_FEATURES_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    uint32_t indices[2][TILINGS], is_new_episode = 1;
    surmise_linear *linear;
    CHECK_OK(surmise_linear_init(FEATURES, ACTIONS, TRACES, NULL, MEMORY, &linear));
    START(linear, linear);
    for (uint32_t tick = 0, state = 0; tick < COUNT(luck); tick++) {
        tiled(state, &here, indices[0]);
        if (is_new_episode) CHECK_OK(surmise_linear_act(linear, &here, masks[state], &decision));
        SHOW(decision, bits_of(decision.value));
        uint32_t action = decision.action, next = slide(tick, state, action);
        if ((is_new_episode = ends[next])) {
            CHECK_OK(surmise_linear_observe_end(linear, &here, action, next == GOAL ? 1.0f : 0.0f));
        } else {
            CHECK_OK(surmise_linear_act(linear, tiled(next, &there, indices[1]), masks[next], &decision));
            CHECK_OK(surmise_linear_observe(linear, &here, action, 0.0f, &there, masks[next], decision.action));
        }
        state = ends[next] ? 0 : next;
    }
    FINISH(linear, linear);
}

static surmise_status sample(void *user, void *state, uint32_t action, surmise_random *random,
                             surmise_outcome *outcome)
{
    uint32_t *cell = state;
    (void)user;
    *cell = next_states[(*cell * ACTIONS + action) * SUCCESSORS + surmise_random_below(random, SUCCESSORS)];
    outcome->reward = *cell == GOAL ? 1.0f : 0.0f;
    return SURMISE_OK;
}

static void phased_goes_on(void)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_phased *phased;
    simulator.state_bytes = sizeof(uint32_t);
    simulator.actions = ACTIONS;
    simulator.step = sample;
    CHECK_OK(surmise_phased_init(&simulator, STATES, masks, NULL, MEMORY, &phased));
    START(phased, phased);
    for (uint32_t tick = 0; tick < COUNT(luck); tick++) {
        CHECK_STATUS(surmise_phased_run(phased, PHASED_BUDGET), SURMISE_PENDING);
        CHECK_OK(surmise_phased_act(phased, GOAL - 1, SURMISE_ALL_ACTIONS, &decision));
        SHOW(decision, bits_of(decision.value));
    }
    FINISH(phased, phased);
}

/* Every option is C's default, so Python's defaults must be the same. */
void test_main(void)
{
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_decision_q16 whole = SURMISE_DECISION_Q16_INIT;
    surmise_q *q;
    surmise_q_integer *q_integer;
    surmise_model *model;
    surmise_e3 *e3;

    CHECK_OK(surmise_q_init(STATES, ACTIONS, NULL, MEMORY, &q));
    GO_ON(q, q, decision, bits_of(decision.value), 1.0f);
    CHECK_OK(surmise_q_init_integer(STATES, ACTIONS, 0, 65536, NULL, MEMORY, &q_integer));
    GO_ON(integer, q_integer, whole, (uint32_t)whole.value_q16, 65536);
    CHECK_OK(surmise_model_init(STATES, ACTIONS, SUCCESSORS, NULL, MEMORY, &model));
    GO_ON(cautious, model, decision, bits_of(decision.value), 1.0f);
    CHECK_OK(surmise_model_use_optimism(model, 1, 0.1f));
    GO_ON(optimist, model, decision, bits_of(decision.value), 1.0f);
    CHECK_OK(surmise_e3_init(STATES, ACTIONS, SUCCESSORS, NULL, MEMORY, &e3));
    GO_ON(e3, e3, decision, bits_of(decision.value), 1.0f);
    linear_goes_on();
    phased_goes_on();
}
