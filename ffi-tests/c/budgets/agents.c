/* The agents that plan, with hundreds of states, actions or successors. Every slice is measured,
 * and a sliced run must end as a whole one does. */
#include "slices.h"

typedef struct {
    uint32_t states, actions, successors, steps;
    /* The actions that come and go. */
    uint32_t varying;
} shape;

static const shape shapes[] = {
    {400, 1, 1, 800, 0},  {300, 2, 1, 900, 2},  {30, 3, 1, 2000, 6},   {30, 4, 1, 2000, 14},
    {3, 32, 1, 900, 14},  {2, 400, 1, 3000, 0}, {2, 400, 1, 3000, 14}, {900, 1, 1, 40, 0},
    {250, 1, 250, 700, 0}};

static surmise_word memory[SURMISE_E3_MEMORY_WORDS(250, 1, 250) + SURMISE_E3_MIXING_WORDS(250)];

/* Shows an agent random steps. Half of them leave state 0, to fill its slots. */
#define WATCH(observe, agent, plant)                                                          \
    for (uint32_t step = 0, bits = 1; step < (plant)->steps; step++) {                        \
        bits = bits * 1664525u + 1013904223u;                                                 \
        uint32_t state = step % 2 * (step / 2) % (plant)->states;                             \
        CHECK_OK(observe(agent, state, (bits >> 20) % (plant)->actions, (float)(bits >> 29),  \
                         (bits >> 8) % (plant)->states, ~(bits >> 12 & (plant)->varying)));   \
    }

#define FINISH(kind, agent, plant, is_whole)                                      \
    do {                                                                          \
        surmise_status status;                                                    \
        if (is_whole) status = kind##_run(agent, SURMISE_UNLIMITED);              \
        else RUN_IN_SLICES(status, kind##_run, agent);                            \
        CHECK_OK(status);                                                         \
        for (uint32_t state = 0; state < (plant)->states; state++) {              \
            float value;                                                          \
            CHECK_OK(kind##_value(agent, state, 0, &value));                      \
            keep(is_whole, value);                                                \
        }                                                                         \
    } while (0)

static void optimist(const shape *plant, int is_whole)
{
    surmise_model_options options = SURMISE_MODEL_OPTIONS_INIT;
    surmise_model *agent;
    options.discount = 0.5f;
    options.budget = 3 * plant->actions * (plant->successors + 1);
    CHECK_OK(surmise_model_init(plant->states, plant->actions, plant->successors, &options, memory,
                                sizeof memory, &agent));
    CHECK_OK(surmise_model_use_optimism(agent, 1, 0.1f));
    WATCH(surmise_model_observe, agent, plant);
    FINISH(surmise_model, agent, plant, is_whole);
}

static void e3(const shape *plant, uint32_t mixing_time, int is_whole)
{
    surmise_e3_options options = SURMISE_E3_OPTIONS_INIT;
    surmise_e3 *agent;
    options.discount = 0.5f;
    options.known = 1;
    options.mixing_time = mixing_time;
    options.budget = 6 * plant->actions * (plant->successors + 1);
    CHECK_OK(surmise_e3_init(plant->states, plant->actions, plant->successors, &options, memory,
                             sizeof memory, &agent));
    WATCH(surmise_e3_observe, agent, plant);
    FINISH(surmise_e3, agent, plant, is_whole);
}

static surmise_status wander(void *user, void *state, uint32_t action, surmise_random *random,
                             surmise_outcome *outcome)
{
    *(uint32_t *)state = surmise_random_below(random, ((const shape *)user)->states);
    outcome->reward = (float)(action % 3);
    return SURMISE_OK;
}

static void phased(shape plant, uint32_t samples, int is_whole)
{
    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    surmise_phased_options options = SURMISE_PHASED_OPTIONS_INIT;
    surmise_phased *agent;
    simulator.state_bytes = sizeof(uint32_t);
    simulator.actions = plant.actions;
    simulator.step = wander;
    simulator.user = &plant;
    options.samples = samples;
    options.phases = 3;
    CHECK_OK(surmise_phased_init(&simulator, plant.states, NULL, &options, memory, sizeof memory, &agent));
    FINISH(surmise_phased, agent, &plant, is_whole);
}

void test_main(void)
{
    for (const shape *plant = shapes; plant < shapes + COUNT(shapes); plant++) {
        for (int is_whole = 0; is_whole < 2; is_whole++) optimist(plant, is_whole);
        end_case("MBIE-EB");
        for (uint32_t mixing_time = 0; mixing_time <= 4; mixing_time += 4) {
            for (int is_whole = 0; is_whole < 2; is_whole++) e3(plant, mixing_time, is_whole);
            end_case("E3");
        }
        for (uint32_t samples = 1; samples <= 16; samples *= 16) {
            for (int is_whole = 0; is_whole < 2; is_whole++) phased(*plant, samples, is_whole);
            end_case("phased");
        }
    }
}
