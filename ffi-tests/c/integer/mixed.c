/* Both kinds of image in one program. With the lamp on, the door is open with chance 8/11. */
#include "check.h"
#include "integer_plan.h"
#include "integer_tree.h"
#include "plan.h"
#include "tree.h"

static surmise_word memory[PLAN_MEMORY_WORDS + TREE_MEMORY_WORDS];

#define CHECK_OBJECT(object, floats, FLOATS, integers, INTEGERS)                                     \
    do {                                                                                             \
        surmise_##object *net;                                                                       \
        float door[2], log_evidence;                                                                 \
        uint32_t door_q16[2];                                                                        \
        int32_t log_evidence_q16;                                                                    \
        CHECK_OK(surmise_##object##_init(floats, FLOATS, NULL, memory, sizeof memory, &net));        \
        CHECK_STATUS(surmise_##object##_init(integers, INTEGERS, NULL, memory, sizeof memory, &net), \
                     SURMISE_WRONG_KIND);                                                            \
        CHECK_OK(surmise_##object##_run(net, SURMISE_UNLIMITED));                                    \
        CHECK_STATUS(surmise_##object##_marginal_q16(net, 0, door_q16, 2), SURMISE_WRONG_KIND);      \
        CHECK_STATUS(surmise_##object##_log_evidence_q16(net, &log_evidence_q16),                    \
                     SURMISE_WRONG_KIND);                                                            \
        CHECK_OK(surmise_##object##_init_integer(integers, INTEGERS, NULL, memory, sizeof memory,    \
                                                 &net));                                             \
        CHECK_OK(surmise_##object##_observe(net, PLAN_LAMP, PLAN_LAMP_ON));                          \
        CHECK_OK(surmise_##object##_run(net, SURMISE_UNLIMITED));                                    \
        CHECK_OK(surmise_##object##_marginal(net, PLAN_DOOR, door, 2));                              \
        CHECK_OK(surmise_##object##_log_evidence(net, &log_evidence));                               \
        CHECK_NEAR(door[PLAN_DOOR_OPEN], 8.0f / 11.0f, 5e-5f);                                       \
        CHECK_NEAR(log_evidence, -1.2909842f, 5e-5f);                                                \
        digest(door, sizeof door);                                                                   \
    } while (0)

static void further_questions(void)
{
    static surmise_word more[INTEGER_PLAN_MPE_WORDS + INTEGER_PLAN_SENSORS_WORDS];
    static const uint32_t pair[] = {PLAN_DOOR, PLAN_HEAT};
    surmise_bn *net;
    surmise_mpe *mpe;
    surmise_joint *joint;
    surmise_sensors *sensors;
    float table[6];
    uint32_t state, sensor;
    CHECK_OK(surmise_bn_init_integer(integer_plan_image, INTEGER_PLAN_IMAGE_BYTES, NULL, memory,
                                     sizeof memory, &net));
    CHECK_OK(surmise_bn_observe(net, PLAN_LAMP, PLAN_LAMP_ON));
    CHECK_OK(surmise_mpe_init(net, more, sizeof more, &mpe));
    CHECK_OK(surmise_mpe_run(mpe, SURMISE_UNLIMITED));
    CHECK_OK(surmise_mpe_state(mpe, PLAN_HEAT, &state));
    CHECK(state == PLAN_HEAT_COLD);

    CHECK_OK(surmise_joint_init(net, pair, 2, more, sizeof more, &joint));
    CHECK_OK(surmise_joint_run(joint, SURMISE_UNLIMITED));
    CHECK_OK(surmise_joint_table(joint, table, 6));
    CHECK_NEAR(table[3], 0.7f * 8.0f / 11.0f, 5e-5f);
    digest(table, sizeof table);

    CHECK_OK(surmise_sensors_init(net, PLAN_DOOR, more, sizeof more, &sensors));
    CHECK_OK(surmise_sensors_run(sensors, SURMISE_UNLIMITED));
    CHECK_OK(surmise_sensors_best(sensors, &sensor));
    CHECK(sensor == PLAN_HEAT);
}

void test_main(void)
{
    CHECK_OBJECT(bn, plan_image, PLAN_IMAGE_BYTES, integer_plan_image, INTEGER_PLAN_IMAGE_BYTES);
    CHECK_OBJECT(polytree, tree_image, TREE_IMAGE_BYTES, integer_tree_image, INTEGER_TREE_IMAGE_BYTES);
    further_questions();
}
