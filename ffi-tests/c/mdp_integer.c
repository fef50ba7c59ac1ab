/* With no float: policies of every criterion, the options, and large states in slices. */
#include "check.h"
#include "cliff.h"
#include "large.h"
#include "plan.h"
#include "solved.h"
#include "steady.h"

enum { ONE = 65536 };

static surmise_word memory[LARGE_MEMORY_WORDS];
static surmise_mdp_integer_options options = SURMISE_MDP_INTEGER_OPTIONS_INIT;
static surmise_mdp *mdp;
static uint32_t action;
static int64_t number;

#define OPEN(image) surmise_mdp_init_integer(image, sizeof image, &options, memory, sizeof memory, &mdp)

static int64_t value(uint32_t state)
{
    CHECK_OK(surmise_mdp_value_q16(mdp, state, &number));
    digest(&number, sizeof number);
    return number;
}

static void policies(void)
{
    CHECK_OK(OPEN(plan_image));
    CHECK(value(PLAN_STATE_POOR) == 6 * ONE);
    CHECK_OK(surmise_mdp_action_at(mdp, 1, PLAN_STATE_POOR, &action));
    CHECK(action == PLAN_ACTION_SPEND);

    CHECK_OK(OPEN(steady_image));
    CHECK_OK(surmise_mdp_gain_q16(mdp, &number));
    CHECK(number == 5 * ONE / 2);

    CHECK_OK(OPEN(solved_image));
    CHECK(value(CLIFF_STATE_EDGE) == -5 * ONE && value(CLIFF_STATE_PIT) == INT64_MIN);
    CHECK_STATUS(surmise_mdp_action(mdp, CLIFF_STATE_GOAL, &action), SURMISE_NO_ACTION);
}

/* The pit costs 1 for ever. From the edge, a jump costs 1 and has a tenth of a chance of the pit. */
static void discounts(void)
{
    CHECK_OK(OPEN(cliff_image));
    CHECK_STATUS(surmise_mdp_value_q16(mdp, 0, &number), SURMISE_NOT_READY);
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    CHECK(value(CLIFF_STATE_PIT) == -2 * ONE && value(CLIFF_STATE_GOAL) == 0);
    CHECK(value(CLIFF_STATE_EDGE) == -(11 * ONE + 5) / 10);
    CHECK_OK(surmise_mdp_action_value_q16(mdp, CLIFF_STATE_EDGE, CLIFF_ACTION_WALK, &number));
    CHECK(number == -5 * ONE);
    CHECK_STATUS(surmise_mdp_gain_q16(mdp, &number), SURMISE_UNSUPPORTED);

    options.discount_q16 = 3 * ONE / 4;
    CHECK_OK(OPEN(cliff_image));
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    CHECK(value(CLIFF_STATE_PIT) == -4 * ONE);

    options.discount_q16 = ONE - 1;
    CHECK_OK(OPEN(cliff_image));
    CHECK_STATUS(surmise_mdp_run(mdp, SURMISE_UNLIMITED), SURMISE_TOO_LARGE);
    CHECK_STATUS(surmise_mdp_action(mdp, 0, &action), SURMISE_TOO_LARGE);
    options.discount_q16 = ONE;
    CHECK_STATUS(OPEN(cliff_image), SURMISE_BAD_ARGUMENT);
    options.discount_q16 = -1;
}

static void slices(void)
{
    surmise_status status;
    CHECK_OK(OPEN(large_image));
    CHECK_OK(surmise_mdp_run(mdp, SURMISE_UNLIMITED));
    int64_t whole[] = { value(0), value(1) };

    CHECK_OK(OPEN(large_image));
    do {
        MEASURE("a budget of 100", status = surmise_mdp_run(mdp, 100));
    } while (status == SURMISE_PENDING);
    CHECK(status == SURMISE_OK && value(0) == whole[0] && value(1) == whole[1]);

    options.tolerance_q16 = 1;
    CHECK_OK(OPEN(large_image));
    CHECK_STATUS(surmise_mdp_run(mdp, SURMISE_UNLIMITED), SURMISE_NOT_CONVERGED);
    CHECK_OK(surmise_mdp_error_bound_q16(mdp, &number));
    CHECK(number > 1 && value(0) == whole[0]);
}

void test_main(void)
{
    policies();
    discounts();
    slices();
}
