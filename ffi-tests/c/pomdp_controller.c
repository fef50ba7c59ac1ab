/* A finite-state controller in the corridor. */
#include "corridor.h"
#include "corridor_world.h"

void test_main(void)
{
    static surmise_word memory[SURMISE_CONTROLLER_MEMORY_WORDS];
    surmise_controller *controller;
    uint32_t action, node, start;
    CHECK(CORRIDOR_MEMORY_WORDS == SURMISE_CONTROLLER_MEMORY_WORDS);
    CHECK_STATUS(surmise_controller_init(corridor_image, CORRIDOR_IMAGE_BYTES, NULL, memory, sizeof memory - 8, &controller),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_controller_init(corridor_image, CORRIDOR_IMAGE_BYTES, NULL, memory, sizeof memory, &controller));
    CHECK_OK(surmise_controller_node(controller, &start));
    world_start();
    for (int step = 0; step < 400; step++) {
        MEASURE("action", CHECK_OK(surmise_controller_action(controller, &action)));
        uint32_t seen = world_step(action);
        MEASURE("observe", CHECK_OK(surmise_controller_observe(controller, seen)));
    }
    CHECK(docked >= 35 && bumped < docked / 2);

    CHECK_OK(surmise_controller_set_node(controller, 1));
    CHECK_STATUS(surmise_controller_set_node(controller, 12), SURMISE_OUT_OF_RANGE);
    CHECK_STATUS(surmise_controller_observe(controller, 2), SURMISE_OUT_OF_RANGE);
    CHECK_OK(surmise_controller_node(controller, &node));
    CHECK(node == 1);
    CHECK_OK(surmise_controller_reset(controller));
    CHECK_OK(surmise_controller_node(controller, &node));
    CHECK(node == start);
    report("RAM bytes", sizeof memory);
    report("image bytes", CORRIDOR_IMAGE_BYTES);
}
