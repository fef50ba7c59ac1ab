/* Every MDP criterion and method on states with hundreds of actions or successors. Every slice is
 * measured, and a sliced run must end as a whole one does. Then the model is changed in place. */
#include <string.h>

#include "check.h"

enum { STATES = 300, ACTIONS = 400, PAIRS = 1100, TRANSITIONS = 4000 };
/* The first three states are large. The last is a goal, and the one before it may be another end. */
enum { MANY_ACTIONS, MANY_SUCCESSORS, MANY_OF_BOTH, ODD = STATES - 2, GOAL };

typedef enum { VALUE, IN_PLACE, POLICY, MODIFIED, FOLLOW, MIX } method;
typedef enum { DISCOUNTED, AVERAGE, TOTAL, HORIZON } criterion;

static surmise_word draft[SURMISE_MDP_BUILDER_WORDS(STATES, PAIRS, TRANSITIONS)];
static surmise_word memory[SURMISE_MDP_MEMORY_WORDS(STATES)], other[SURMISE_MDP_MEMORY_WORDS(STATES)];
static surmise_word extra[SURMISE_MDP_SCHEDULE_WORDS(STATES, 4)];
static uint32_t first_actions[STATES], next[STATES];
static float mixture[STATES][ACTIONS], chances[STATES];
static const void *image;
static size_t image_bytes;

static void spread(uint32_t first, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        next[index] = first + index < STATES ? first + index : first + index - STATES;
        chances[index] = 1.0f / (float)count;
    }
}

/* With a reward for staying, the odd state is an end too, and has hundreds of actions. */
static void build(float staying)
{
    surmise_mdp_builder *builder;
    CHECK_OK(surmise_mdp_builder_init(STATES, ACTIONS, PAIRS, TRANSITIONS, 0.7f, draft, sizeof draft, &builder));
    memset(mixture, 0, sizeof mixture);
    for (uint32_t state = 0; state < STATES; state++) {
        int stays = state == GOAL || (state == ODD && staying != 0);
        uint32_t actions = state == MANY_ACTIONS ? ACTIONS : state == MANY_OF_BOTH ? 20 : state == ODD ? 300 : 1;
        for (uint32_t action = 0; action < actions; action++) {
            float reward = state == GOAL ? 0 : stays ? staying : -(float)((state + 7 * action) % 11);
            uint32_t count = state == MANY_SUCCESSORS ? STATES : state == MANY_OF_BOTH ? 100 : 1;
            uint32_t to = stays ? state : state <= MANY_OF_BOTH ? action % STATES : state % 2 ? state / 4 : GOAL;
            spread(to, count);
            CHECK_OK(surmise_mdp_builder_add(builder, state, action, state == 0 ? reward - 1 : reward, next, chances, count));
            mixture[state][action] = 1.0f / (float)actions;
        }
    }
    CHECK_OK(surmise_mdp_builder_finish(builder, &image, &image_bytes));
    first_actions[MANY_ACTIONS] = 4;
}

static surmise_mdp *start(surmise_word *room, criterion goal, method way)
{
    surmise_mdp *mdp;
    surmise_mdp_options options = SURMISE_MDP_OPTIONS_INIT;
    options.tolerance = 0.01f;
    if (goal == HORIZON) {
        CHECK_OK(surmise_mdp_init_horizon(image, image_bytes, 4, &options, room, sizeof memory, &mdp));
        CHECK_OK(surmise_mdp_keep_schedule(mdp, extra, sizeof extra));
    } else {
        CHECK_OK((goal == TOTAL ? surmise_mdp_init_total : goal == AVERAGE ? surmise_mdp_init_average : surmise_mdp_init)(
            image, image_bytes, &options, room, sizeof memory, &mdp));
    }
    if (way == IN_PLACE) CHECK_OK(surmise_mdp_use_in_place_sweeps(mdp, extra, sizeof extra));
    if (way == POLICY || way == MODIFIED) {
        CHECK_OK(surmise_mdp_use_policy_iteration(mdp, way == MODIFIED ? 3 : 0, extra, sizeof extra));
    }
    if (way == FOLLOW) CHECK_OK(surmise_mdp_follow(mdp, first_actions, STATES));
    if (way == MIX) CHECK_OK(surmise_mdp_follow_randomised(mdp, mixture[0], STATES * ACTIONS));
    return mdp;
}

static surmise_status run_in_slices(surmise_mdp *mdp)
{
    surmise_status status;
    do {
        MEASURE("run", status = surmise_mdp_run(mdp, 100));
    } while (status == SURMISE_PENDING);
    return status;
}

typedef struct {
    float values[STATES], bound;
    uint32_t actions[STATES], at_fault;
} answers;

static void read(const surmise_mdp *mdp, answers *out)
{
    memset(out, 0, sizeof *out);
    if (surmise_mdp_state_at_fault(mdp, &out->at_fault) == SURMISE_OK) return;
    CHECK_OK(surmise_mdp_error_bound(mdp, &out->bound));
    for (uint32_t state = 0; state < STATES; state++) {
        CHECK_OK(surmise_mdp_value(mdp, state, &out->values[state]));
        CHECK_OK(surmise_mdp_action(mdp, state, &out->actions[state]));
    }
}

static answers found, expected;

static void compare(criterion goal, method way, surmise_status outcome)
{
    surmise_mdp *mdp = start(memory, goal, way);
    CHECK_STATUS(run_in_slices(mdp), outcome);
    read(mdp, &found);
    mdp = start(memory, goal, way);
    CHECK_STATUS(surmise_mdp_run(mdp, SURMISE_UNLIMITED), outcome);
    read(mdp, &expected);
    CHECK(memcmp(&found, &expected, sizeof found) == 0);
    digest(&found, sizeof found);
}

/* After each change, the answers must be those of a new handle, which also checks the CRC. */
static void change(criterion goal, method way)
{
    static const float rewards[] = {-1e-20f, -40.0f, -0.5f};
    surmise_mdp *mdp = start(memory, goal, way);
    surmise_status status;
    void *ram = (void *)image;
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    for (uint32_t turn = 0; turn < COUNT(rewards); turn++) {
        MEASURE("set_reward", status = surmise_mdp_set_reward(mdp, ram, image_bytes, MANY_SUCCESSORS, 0, rewards[turn]));
        CHECK_OK(status);
        CHECK_STATUS(surmise_mdp_value(mdp, 0, found.values), SURMISE_NOT_READY);
        /* The second change comes at various points of the run that the first began. */
        CHECK_STATUS(surmise_mdp_run(mdp, 100 + 400 * turn), SURMISE_PENDING);
        spread(turn ? GOAL : 4, 1);
        MEASURE("replace", status = surmise_mdp_replace(mdp, ram, image_bytes, MANY_ACTIONS, 200, rewards[turn], next, chances, 1));
        CHECK_OK(status);
        CHECK_OK(run_in_slices(mdp));
        read(mdp, &found);
        surmise_mdp *fresh = start(other, goal, VALUE);
        CHECK_OK(surmise_mdp_run(fresh, SURMISE_UNLIMITED));
        read(fresh, &expected);
        for (uint32_t state = 0; state < STATES; state++) {
            float gap = found.values[state] - expected.values[state], bound = found.bound + expected.bound;
            CHECK(-bound <= gap && gap <= bound);
        }
    }
}

static void refusals(void)
{
    static surmise_word copy[COUNT(draft)];
    void *ram = (void *)image;
    surmise_mdp *mdp = start(memory, DISCOUNTED, VALUE), *never;
    surmise_status status;
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    memcpy(copy, image, image_bytes);
    CHECK_STATUS(surmise_mdp_set_reward(mdp, copy, image_bytes, 0, 0, 1.0f), SURMISE_WRONG_MODEL);
    CHECK_STATUS(surmise_mdp_set_reward(mdp, ram, image_bytes, GOAL, 1, 1.0f), SURMISE_NO_ACTION);
    CHECK_STATUS(surmise_mdp_set_reward(mdp, ram, image_bytes, 0, 0, __builtin_inff()), SURMISE_NOT_FINITE);
    spread(0, 2);
    CHECK_STATUS(surmise_mdp_replace(mdp, ram, image_bytes, 0, 0, 1.0f, next, chances, 2), SURMISE_FULL);
    MEASURE("action_value", status = surmise_mdp_action_value(mdp, MANY_SUCCESSORS, 0, found.values));
    CHECK_OK(status);
    MEASURE("follow", status = surmise_mdp_follow(mdp, first_actions, STATES));
    CHECK_OK(status);
    CHECK_STATUS(surmise_mdp_set_reward(mdp, ram, image_bytes, 0, 0, 1.0f), SURMISE_UNSUPPORTED);
    CHECK(memcmp(copy, image, image_bytes) == 0);

    /* A change does not mend damage. */
    ((uint8_t *)copy)[image_bytes - 8] ^= 1;
    spread(0, 1);
    CHECK_OK(surmise_mdp_image_replace(copy, image_bytes, 0, 0, 1.0f, next, chances, 1));
    CHECK_STATUS(surmise_mdp_init(copy, image_bytes, NULL, other, sizeof other, &never), SURMISE_DAMAGED_IMAGE);
}

void test_main(void)
{
    build(0);
    for (method way = VALUE; way <= MIX; way++) compare(DISCOUNTED, way, SURMISE_OK);
    compare(AVERAGE, VALUE, SURMISE_OK);
    compare(AVERAGE, MODIFIED, SURMISE_OK);
    compare(TOTAL, VALUE, SURMISE_OK);
    compare(HORIZON, VALUE, SURMISE_OK);
    compare(HORIZON, MIX, SURMISE_OK);
    refusals();
    change(DISCOUNTED, VALUE);
    change(DISCOUNTED, IN_PLACE);
    change(TOTAL, VALUE);

    build(-1); /* A trap. */
    compare(TOTAL, VALUE, SURMISE_OK);
    compare(DISCOUNTED, IN_PLACE, SURMISE_OK);
    build(1);
    compare(TOTAL, VALUE, SURMISE_UNBOUNDED);
    compare(AVERAGE, VALUE, SURMISE_MULTICHAIN);
    compare(AVERAGE, FOLLOW, SURMISE_MULTICHAIN);
    compare(AVERAGE, MIX, SURMISE_MULTICHAIN);
}
