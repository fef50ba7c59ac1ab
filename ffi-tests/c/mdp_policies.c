/* Policies that were solved on the host for a horizon, the average and the total. */
#include <float.h>

#include "check.h"
#include "cliff.h"
#include "plan.h"
#include "solved.h"
#include "steady.h"

static surmise_word memory[CLIFF_MEMORY_WORDS];
static surmise_mdp *mdp;
static uint32_t action;
static float number;

static void horizon(void)
{
    CHECK_OK(surmise_mdp_init(plan_image, PLAN_IMAGE_BYTES, NULL, memory, sizeof memory, &mdp));
    CHECK_OK(surmise_mdp_value(mdp, PLAN_STATE_POOR, &number));
    CHECK(number == 6.0f);
    CHECK_OK(surmise_mdp_action_at(mdp, 2, PLAN_STATE_POOR, &action));
    CHECK(action == PLAN_ACTION_SAVE);
    CHECK_OK(surmise_mdp_action_at(mdp, 1, PLAN_STATE_POOR, &action));
    CHECK(action == PLAN_ACTION_SPEND);
    CHECK_OK(surmise_mdp_action_at(mdp, PLAN_HORIZON, PLAN_STATE_RICH, &action));
    CHECK_STATUS(surmise_mdp_action_at(mdp, PLAN_HORIZON + 1, 0, &action), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(surmise_mdp_action_at(mdp, 0, 0, &action), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(surmise_mdp_action_at(mdp, 1, PLAN_STATE_COUNT, &action), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(surmise_mdp_gain(mdp, &number), SURMISE_UNSUPPORTED);
}

static void average(void)
{
    CHECK_OK(surmise_mdp_init(steady_image, STEADY_IMAGE_BYTES, NULL, memory, sizeof memory, &mdp));
    CHECK_OK(surmise_mdp_gain(mdp, &number));
    CHECK_NEAR(number, 2.5f, 1e-6f);
    CHECK_OK(surmise_mdp_action(mdp, STEADY_STATE_POOR, &action));
    CHECK(action == STEADY_ACTION_SAVE);
    CHECK_STATUS(surmise_mdp_action_at(mdp, 1, 0, &action), SURMISE_OUTSIDE_PLAN);
}

/* Looked up or solved here, the pit is a trap, and the edge keeps its answer. */
static void total(const void *image, size_t bytes)
{
    CHECK_OK(surmise_mdp_init_total(image, bytes, NULL, memory, sizeof memory, &mdp));
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    CHECK_OK(surmise_mdp_value(mdp, CLIFF_STATE_EDGE, &number));
    CHECK_NEAR(number, -5.0f, 1e-6f);
    digest_float(number);
    CHECK_OK(surmise_mdp_action(mdp, CLIFF_STATE_EDGE, &action));
    CHECK(action == CLIFF_ACTION_WALK);
    CHECK_OK(surmise_mdp_value(mdp, CLIFF_STATE_PIT, &number));
    CHECK(number < -FLT_MAX);
}

void test_main(void)
{
    horizon();
    average();
    total(solved_image, SOLVED_IMAGE_BYTES);
    total(cliff_image, CLIFF_IMAGE_BYTES);
    CHECK_OK(surmise_mdp_action_value(mdp, CLIFF_STATE_EDGE, CLIFF_ACTION_JUMP, &number));
    CHECK(number < -FLT_MAX);
}
