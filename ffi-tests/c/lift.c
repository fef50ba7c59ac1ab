/* The example's small lift, learned on a board. */
#include "lift.h"

#include "check.h"

void test_main(void)
{
    float optimum, existing;
    CHECK_OK(lift_optimum(&optimum));
    CHECK_OK(lift_existing_value(&existing));
    CHECK_NEAR(optimum, -23.804163f, 1e-5f);
    for (lift_learner learner = Q_LEARNING; learner <= E3; learner++) {
        lift_life life;
        CHECK_OK(lift_learn(learner, 50000, 1, &life));
        CHECK(life.after_shadowing == existing && life.after_power_cut == life.when_saved);
        CHECK(life.at_the_end > existing);
        CHECK_NEAR(life.at_the_end, optimum, 0.02f);
        digest(&life, sizeof life);
    }
}
