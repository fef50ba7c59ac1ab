/* The example robot, in its corridor. */
#include "corridor_world.h"
#include "robot.h"

void test_main(void)
{
    uint32_t action;
    world_start();
    MEASURE("init", CHECK_OK(robot_start()));
    for (int step = 0; step < 400; step++) {
        MEASURE("act", CHECK_OK(robot_choose(SURMISE_ALL_ACTIONS, &action)));
        uint32_t seen = world_step(action);
        MEASURE(step < 256 ? "update" : "update, after the first 256", CHECK_OK(robot_moved(action, seen)));
    }
    CHECK(docked >= 40 && bumped < docked / 2);
    CHECK_OK(robot_choose(1u << CORRIDOR_ACTION_DOCK, &action));
    CHECK(action == CORRIDOR_ACTION_DOCK);
    CHECK_STATUS(robot_choose(0, &action), SURMISE_NO_ACTION);
    CHECK_STATUS(robot_moved(CORRIDOR_ACTION_COUNT, 0), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(robot_moved(0, CORRIDOR_OBSERVATION_COUNT), SURMISE_OUT_OF_RANGE);
    report("RAM bytes", CORRIDOR_MEMORY_WORDS * sizeof(surmise_word));
    report("image bytes", CORRIDOR_IMAGE_BYTES);
}
