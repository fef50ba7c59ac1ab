#include "robot.h"

static surmise_word memory[CORRIDOR_MEMORY_WORDS];
static surmise_belief *belief;

surmise_status robot_start(void)
{
    surmise_pomdp_options options = SURMISE_POMDP_OPTIONS_INIT;
    options.interface_id = CORRIDOR_INTERFACE_ID;
    return surmise_belief_init(corridor_image, CORRIDOR_IMAGE_BYTES, &options, memory,
                               sizeof memory, &belief);
}

surmise_status robot_choose(uint32_t allowed, uint32_t *action)
{
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_status status = surmise_belief_act(belief, allowed, &decision);
    if (status == SURMISE_OK) {
        *action = decision.action;
    }
    return status;
}

surmise_status robot_moved(uint32_t action, uint32_t observation)
{
    surmise_status status = surmise_belief_update(belief, action, observation, NULL);
    if (status == SURMISE_IMPOSSIBLE_EVIDENCE) {
        /* The model says that the sensor must be wrong, but the robot did move. */
        status = surmise_belief_predict(belief, action);
    }
    return status;
}
