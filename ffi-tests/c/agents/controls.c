/* For each agent: the defaults, shadow mode, freezing, deferring, a warm start and a snapshot. */
#include "slots.h"
#include "world.h"

static surmise_word memory[SURMISE_E3_MEMORY_WORDS(STATES, ACTIONS, SUCCESSORS) +
                           SURMISE_E3_MIXING_WORDS(STATES)];
static surmise_word model_memory[SURMISE_MDP_BUILDER_WORDS(STATES, 2 * STATES, 3 * STATES)];
static surmise_word solver_memory[SURMISE_MDP_MEMORY_WORDS(STATES)];

/* The corridor with actions 0 and 3 only, solved. */
static surmise_mdp *solved_corridor(void)
{
    static const float sure[] = { 1.0f }, slippery[] = { 0.125f, 0.875f };
    surmise_mdp_builder *builder;
    surmise_mdp *mdp;
    const void *image;
    size_t bytes;
    CHECK_OK(surmise_mdp_builder_init(STATES, ACTIONS, 2 * STATES, 3 * STATES, 0.9f, model_memory,
                                      sizeof model_memory, &builder));
    for (uint32_t state = 0; state < STATES; state++) {
        uint32_t back = state - (state > 0), is_end = state == STATES - 1;
        uint32_t on[] = { state, state + !is_end };
        CHECK_OK(surmise_mdp_builder_add(builder, state, 0, 0.0f, &back, sure, 1));
        CHECK_OK(surmise_mdp_builder_add(builder, state, FORWARD, (float)is_end, on, slippery, 2));
    }
    CHECK_OK(surmise_mdp_builder_finish(builder, &image, &bytes));
    CHECK_OK(surmise_mdp_init(image, bytes, NULL, solver_memory, sizeof solver_memory, &mdp));
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    return mdp;
}

/* Saves, adds the snapshot to the digest, and loads it into a fresh agent. */
#define POWER_CUT(kind, init)                                              \
    do {                                                                   \
        surmise_store *store = open_store(sizeof slots[0]);                \
        surmise_status saved;                                              \
        do saved = surmise_##kind##_save(agent, store);                    \
        while (saved == SURMISE_PENDING);                                  \
        CHECK_OK(saved);                                                   \
        digest(slots, sizeof slots);                                       \
        CHECK_OK(init);                                                    \
        CHECK_OK(surmise_##kind##_load(agent, store));                     \
    } while (0)

#define EXERCISE(kind, init)                                                                  \
    do {                                                                                      \
        surmise_decision decision = SURMISE_DECISION_INIT;                                    \
        surmise_fallback fallback = SURMISE_FALLBACK_INIT;                                    \
        uint32_t visits;                                                                      \
        float value;                                                                          \
        CHECK_OK(init);                                                                       \
        CHECK_OK(surmise_##kind##_warm_start(agent, solved, 16));                             \
        CHECK_OK(surmise_##kind##_observe(agent, 15, FORWARD, 1.0f, 15, 9));                  \
        POWER_CUT(kind, init);                                                                \
        CHECK_OK(surmise_##kind##_freeze(agent, 1));                                          \
        CHECK_OK(surmise_##kind##_observe(agent, 15, FORWARD, 0.0f, SURMISE_TERMINAL, 0));    \
        CHECK_OK(surmise_##kind##_visits(agent, 15, FORWARD, &visits));                       \
        CHECK_OK(surmise_##kind##_value(agent, 4, FORWARD, &value));                          \
        CHECK(visits == 17);                                                                  \
        CHECK_NEAR(value, optimum(4), 1e-4f);                                                 \
        fallback.action = 0;                                                                  \
        fallback.min_visits = 17;                                                             \
        CHECK_OK(surmise_##kind##_act_or_defer(agent, 15, 9, &fallback, &decision));          \
        CHECK(decision.action == FORWARD && decision.reason == SURMISE_REASON_EXPLOITING);    \
        CHECK_OK(surmise_##kind##_act_or_defer(agent, 14, 9, &fallback, &decision));          \
        CHECK(decision.action == 0 && decision.reason == SURMISE_REASON_DEFERRING);           \
        CHECK_STATUS(surmise_##kind##_act(agent, 0, 9, NULL), SURMISE_NULL_POINTER);          \
        CHECK_STATUS(surmise_##kind##_act(NULL, 0, 9, &decision), SURMISE_NULL_POINTER);      \
    } while (0)

#define IN_MEMORY memory, sizeof memory, &agent

static void q_learning(const surmise_mdp *solved)
{
    surmise_q_options options = SURMISE_Q_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_q *agent;
    options.discount = 0.9f;
    EXERCISE(q, surmise_q_init(STATES, ACTIONS, &options, IN_MEMORY));
    CHECK_OK(surmise_q_freeze(agent, 0));
    CHECK_OK(surmise_q_set_softmax(agent, 0.5f));
    CHECK_OK(surmise_q_set_value(agent, 0, 1, 2.0f, 3));
    CHECK_STATUS(surmise_q_set_rate(agent, 9, 0.7f), SURMISE_BAD_ARGUMENT);
    for (uint32_t step = 0; step < 40; step++) {
        CHECK_OK(surmise_q_set_rate(agent, step % 4, 0.7f));
        CHECK_OK(surmise_q_act(agent, 0, SURMISE_ALL_ACTIONS, &decision));
        CHECK_OK(surmise_q_observe(agent, 0, decision.action, 0.5f, 1, SURMISE_ALL_ACTIONS));
        digest(&decision, sizeof decision);
    }
    decision.size = 0;
    CHECK_STATUS(surmise_q_act(agent, 0, 4, &decision), SURMISE_BAD_ARGUMENT);
}

static void model_based(const surmise_mdp *solved)
{
    static const float at_home[STATES * ACTIONS] = { 1.0f };
    surmise_model_options options = SURMISE_MODEL_OPTIONS_INIT;
    surmise_model *agent;
    float value;
    options.discount = 0.9f;
    EXERCISE(model, surmise_model_init(STATES, ACTIONS, SUCCESSORS, &options, IN_MEMORY));
    CHECK_OK(surmise_model_set_rewards(agent, at_home, COUNT(at_home)));
    CHECK_OK(surmise_model_use_caution(agent));
    CHECK_OK(surmise_model_run(agent, SURMISE_UNLIMITED));
    CHECK_OK(surmise_model_value(agent, 2, 0, &value));
    CHECK_NEAR(value, 8.1f, 1e-4f);
}

static void e3(const surmise_mdp *solved)
{
    surmise_e3_options options = SURMISE_E3_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_e3 *agent;
    options.discount = 0.9f;
    EXERCISE(e3, surmise_e3_init(STATES, ACTIONS, SUCCESSORS, &options, IN_MEMORY));
    options.mixing_time = 10;
    options.target = 0.95f;
    INIT_EXACTLY(surmise_e3_init, memory, &agent, STATES, ACTIONS, SUCCESSORS, &options);
    CHECK_OK(surmise_e3_warm_start(agent, solved, 16));
    CHECK_OK(surmise_e3_run(agent, SURMISE_UNLIMITED));
    CHECK_OK(surmise_e3_act(agent, 15, 9, &decision));
    CHECK(decision.reason == SURMISE_REASON_EXPLOITING && decision.value == 1.0f);
    CHECK_OK(surmise_e3_act(agent, 14, 9, &decision));
    CHECK(decision.reason == SURMISE_REASON_TARGET_UNREACHABLE && decision.action == FORWARD);
}

static void phased(void)
{
    int32_t calls_left = 0;
    surmise_simulator simulator = corridor(&calls_left);
    surmise_phased *agent;
    float value;
    CHECK_OK(surmise_phased_init(&simulator, STATES, NULL, NULL, IN_MEMORY));
    CHECK_STATUS(surmise_phased_run(agent, 6400), SURMISE_PENDING);
    POWER_CUT(phased, surmise_phased_init(&simulator, STATES, NULL, NULL, IN_MEMORY));
    CHECK_OK(surmise_phased_value(agent, 15, FORWARD, &value));
    CHECK(value == 1.0f);
}

static void linear(void)
{
    static const float values[] = { 3.0f, 4.0f };
    surmise_features state = SURMISE_FEATURES_INIT;
    surmise_fallback fallback = SURMISE_FALLBACK_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_linear *agent;
    state.count = 2;
    state.values = values;
    fallback.action = 0;
    fallback.min_visits = 1;
    fallback.margin = 20.0f;
    CHECK_OK(surmise_linear_init(2, 2, 2, NULL, IN_MEMORY));
    CHECK_OK(surmise_linear_warm_start(agent, &state, 1, 25.0f));
    POWER_CUT(linear, surmise_linear_init(2, 2, 2, NULL, IN_MEMORY));
    CHECK_OK(surmise_linear_freeze(agent, 1));
    CHECK_OK(surmise_linear_act_or_defer(agent, &state, 3, &fallback, &decision));
    CHECK(decision.action == 1 && decision.value == 25.0f);
}

void test_main(void)
{
    const surmise_mdp *solved = solved_corridor();
    q_learning(solved);
    model_based(solved);
    e3(solved);
    phased();
    linear();
}
