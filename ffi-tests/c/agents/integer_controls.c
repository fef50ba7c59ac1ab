/* Every call on the agent in integers: a warm start, a snapshot, freezing, deferring and rates. */
#include "battery.h"
#include "slots.h"

enum { ONE = 65536, LOW = BATTERY_STATE_LOW, CHARGE = BATTERY_ACTION_CHARGE, IDLE = BATTERY_ACTION_IDLE };

static surmise_word memory[SURMISE_Q_MEMORY_WORDS(4, 3)], before[COUNT(memory)];
static surmise_word solver_memory[BATTERY_MEMORY_WORDS];
static surmise_decision_q16 decision = SURMISE_DECISION_Q16_INIT;
static surmise_q_integer *agent;

static surmise_status start(int32_t lowest, int32_t highest, const surmise_q_integer_options *options)
{
    return surmise_q_init_integer(4, 3, lowest, highest, options, memory, sizeof memory, &agent);
}

static int64_t value(uint32_t state, uint32_t action)
{
    int64_t found;
    CHECK_OK(surmise_q_integer_value(agent, state, action, &found));
    digest(&found, sizeof found);
    return found;
}

#define REFUSED(call, status)                              \
    do {                                                   \
        memcpy(before, memory, sizeof memory);             \
        CHECK_STATUS(call, status);                        \
        CHECK(memcmp(before, memory, sizeof memory) == 0); \
    } while (0)

static void refusals(const surmise_mdp *solved)
{
    surmise_q_integer_options options = SURMISE_Q_INTEGER_OPTIONS_INIT;
    CHECK_OK(start(-ONE / 2, ONE / 2, &options));
    options.discount_q16 = ONE + 1;
    REFUSED(start(0, ONE, &options), SURMISE_BAD_ARGUMENT);
    REFUSED(start(ONE, 0, NULL), SURMISE_BAD_ARGUMENT);
    REFUSED(surmise_q_integer_warm_start(agent, solved, 20), SURMISE_TOO_LARGE);
    REFUSED(surmise_q_integer_observe(agent, 0, 0, ONE, 0, 1), SURMISE_BAD_ARGUMENT);
    REFUSED(surmise_q_integer_observe(agent, 0, 3, 0, 0, 1), SURMISE_OUT_OF_RANGE);
    REFUSED(surmise_q_integer_observe(agent, 0, 0, 0, 4, 1), SURMISE_OUT_OF_RANGE);
    REFUSED(surmise_q_integer_observe(agent, 0, 0, 0, 0, 8), SURMISE_NO_ACTION);
    REFUSED(surmise_q_integer_observe(NULL, 0, 0, 0, 0, 1), SURMISE_NULL_POINTER);
    REFUSED(surmise_q_integer_act(agent, 0, 8, &decision), SURMISE_NO_ACTION);
    REFUSED(surmise_q_integer_act(agent, 0, 1, NULL), SURMISE_NULL_POINTER);
    REFUSED(surmise_q_integer_set_rate(agent, SURMISE_RATE_POLYNOMIAL, ONE), SURMISE_UNSUPPORTED);
    REFUSED(surmise_q_integer_set_epsilon(agent, ONE + 1), SURMISE_BAD_ARGUMENT);
}

void test_main(void)
{
    surmise_fallback_q16 fallback = SURMISE_FALLBACK_Q16_INIT;
    surmise_mdp *solved;
    surmise_status status;
    uint32_t visits;
    int64_t planned;
    CHECK_OK(surmise_mdp_init_integer(battery_image, BATTERY_IMAGE_BYTES, NULL, solver_memory,
                                      sizeof solver_memory, &solved));
    CHECK_OK(surmise_mdp_run(solved, SURMISE_UNLIMITED));
    CHECK_OK(surmise_mdp_action_value_q16(solved, LOW, CHARGE, &planned));
    refusals(solved);

    CHECK_OK(start(-10 * ONE, 3 * ONE, NULL));
    CHECK_OK(surmise_q_integer_warm_start(agent, solved, 20));
    surmise_store *store = open_store(sizeof memory);
    while ((status = surmise_q_integer_save(agent, store)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    digest(slots, sizeof slots);

    /* New firmware allows for a larger penalty. */
    CHECK_OK(start(-500 * ONE, 3 * ONE, NULL));
    CHECK_OK(surmise_q_integer_load(agent, store));
    CHECK_OK(surmise_q_integer_freeze(agent, 1));
    CHECK_OK(surmise_q_integer_observe(agent, LOW, CHARGE, -ONE, SURMISE_TERMINAL, 0));
    CHECK_OK(surmise_q_integer_visits(agent, LOW, CHARGE, &visits));
    CHECK(visits == 20 && value(LOW, CHARGE) == planned);

    /* Charging is worth 1.72 more than idling. */
    fallback.action = IDLE;
    fallback.margin_q16 = ONE;
    CHECK_OK(surmise_q_integer_act_or_defer(agent, LOW, 7, &fallback, &decision));
    CHECK(decision.action == CHARGE && decision.value_q16 == planned);
    fallback.margin_q16 = 2 * ONE;
    CHECK_OK(surmise_q_integer_act_or_defer(agent, LOW, 7, &fallback, &decision));
    CHECK(decision.action == IDLE && decision.reason == SURMISE_REASON_DEFERRING);

    CHECK_OK(surmise_q_integer_freeze(agent, 0));
    CHECK_OK(surmise_q_integer_set_rate(agent, SURMISE_RATE_CONSTANT, ONE / 4));
    CHECK_OK(surmise_q_integer_set_value(agent, LOW, IDLE, -6 * ONE, 1));
    CHECK_OK(surmise_q_integer_observe(agent, LOW, IDLE, 2 * ONE, SURMISE_TERMINAL, 0));
    CHECK(value(LOW, IDLE) == -4 * ONE);
    CHECK_OK(surmise_q_integer_set_epsilon(agent, ONE));
    CHECK_OK(surmise_q_integer_act(agent, LOW, 1 << IDLE, &decision));
    CHECK(decision.action == IDLE && decision.reason == SURMISE_REASON_EXPLORING);
}
