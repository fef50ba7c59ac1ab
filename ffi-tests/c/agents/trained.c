/* Starts each agent from the snapshot that `surmise train -o` wrote. It must know what
 * `surmise info` showed, act well at once, and go on learning and saving. */
#include "slots.h"

#include "battery.h"
#include "expected.h"

enum { STATES = BATTERY_STATE_COUNT, ACTIONS = BATTERY_ACTION_COUNT, SUCCESSORS = 2 };
#define TAG BATTERY_INTERFACE_ID
#define LOW BATTERY_STATE_LOW
#define FULL BATTERY_STATE_FULL
#define CHARGE BATTERY_ACTION_CHARGE
#define IN_FULL (1u << BATTERY_ACTION_WORK | 1u << BATTERY_ACTION_IDLE)
#define MEMORY memory, sizeof memory

static surmise_word memory[SURMISE_E3_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS)];

/* A value of 1 is `one`. */
#define GO_ON(kind, decision, one)                                                         \
    do {                                                                                   \
        surmise_status status;                                                             \
        surmise_store *store = flashed(TAG, kind##_snapshot, sizeof kind##_snapshot);      \
        CHECK_OK(surmise_##kind##_load(kind, store));                                      \
        CHECK_OK(surmise_##kind##_freeze(kind, 1));                                        \
        CHECK_OK(surmise_##kind##_act(kind, FULL, IN_FULL, &decision));                    \
        CHECK(decision.action == BATTERY_ACTION_WORK);                                     \
        CHECK_OK(surmise_##kind##_act(kind, LOW, SURMISE_ALL_ACTIONS, &decision));         \
        CHECK(decision.action == CHARGE && decision.visits == kind##_visits[0]);           \
        CHECK_NEAR(VALUE(decision) / (one), kind##_value[0], 0.002f);                      \
        CHECK_OK(surmise_##kind##_freeze(kind, 0));                                        \
        CHECK_OK(surmise_##kind##_observe(kind, LOW, CHARGE, 0, FULL, IN_FULL));           \
        while ((status = surmise_##kind##_save(kind, store)) == SURMISE_PENDING) {}        \
        CHECK_OK(status);                                                                  \
        memset(slots[0], 0xff, sizeof slots[0]);                                           \
        CHECK_OK(surmise_##kind##_load(kind, store));                                      \
        CHECK_OK(surmise_##kind##_freeze(kind, 1));                                        \
        CHECK_OK(surmise_##kind##_act(kind, LOW, SURMISE_ALL_ACTIONS, &decision));         \
        CHECK(decision.visits == kind##_visits[0] + 1);                                    \
    } while (0)

/* A simulator that fails, so that whatever the agent knows came from its snapshot. */
static surmise_status no_step(void *user, void *state, uint32_t action, surmise_random *random,
                              surmise_outcome *outcome)
{
    (void)user, (void)state, (void)action, (void)random, (void)outcome;
    return SURMISE_NOT_READY;
}

static void phased_acts_at_once(void)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_phased *phased;
    simulator.state_bytes = sizeof(uint32_t);
    simulator.actions = ACTIONS;
    simulator.step = no_step;
    CHECK_OK(surmise_phased_init(&simulator, STATES, NULL, NULL, MEMORY, &phased));
    CHECK_OK(surmise_phased_load(phased, flashed(TAG, phased_snapshot, sizeof phased_snapshot)));
    CHECK_OK(surmise_phased_act(phased, FULL, IN_FULL, &decision));
    CHECK(decision.action == BATTERY_ACTION_WORK);
    CHECK_OK(surmise_phased_act(phased, LOW, SURMISE_ALL_ACTIONS, &decision));
    CHECK(decision.action == CHARGE);
    CHECK_NEAR(decision.value, phased_value[0], 0.002f);
}

void test_main(void)
{
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_decision_q16 whole = SURMISE_DECISION_Q16_INIT;
    surmise_q *q;
    surmise_q_integer *q_integer;
    surmise_model *model;
    surmise_e3 *e3;

#define VALUE(decision) decision.value
    CHECK_OK(surmise_q_init(STATES, ACTIONS, NULL, MEMORY, &q));
    /* A store with another tag leaves the snapshot alone. */
    flashed(TAG, q_snapshot, sizeof q_snapshot);
    CHECK_STATUS(surmise_q_load(q, open_store(sizeof slots[0])), SURMISE_WRONG_MODEL);
    GO_ON(q, decision, 1.0f);
    CHECK_OK(surmise_model_init(STATES, ACTIONS, SUCCESSORS, NULL, MEMORY, &model));
    GO_ON(model, decision, 1.0f);
    CHECK_OK(surmise_e3_init(STATES, ACTIONS, SUCCESSORS, NULL, MEMORY, &e3));
    GO_ON(e3, decision, 1.0f);

#undef VALUE
#define VALUE(decision) (float)(int32_t)decision.value_q16
    CHECK_OK(surmise_q_init_integer(STATES, ACTIONS, -10 * 65536, 3 * 65536, NULL, MEMORY, &q_integer));
    GO_ON(q_integer, whole, 65536.0f);
    phased_acts_at_once();
}
