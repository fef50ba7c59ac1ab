/* Soft evidence, focus and the further questions, on the burglar alarm. The expected values
 * are sums over its 32 worlds. */
#include "check.h"
#include "expected.h"
#include "model.h"

#define SOFT MODEL_LIKELIHOOD_WORDS
#define FINISH(call)                                                 \
    do {                                                             \
        surmise_status status;                                       \
        do {                                                         \
            MEASURE("run of 100 units", status = (call));            \
        } while (status == SURMISE_PENDING);                         \
        CHECK_OK(status);                                            \
    } while (0)

static surmise_word memory[MODEL_MEMORY_WORDS], likelihoods[SOFT];
static surmise_word mpe_memory[MODEL_MPE_WORDS + SOFT];
static surmise_word joint_memory[SURMISE_JOINT_MEMORY_WORDS(MODEL_MEMORY_WORDS, 4) + SOFT];
static surmise_word sensors_memory[MODEL_SENSORS_WORDS + SOFT];

static void check_explanation(const surmise_bn *net)
{
    surmise_mpe *mpe;
    uint32_t state;
    float log_probability;
    CHECK_STATUS(surmise_mpe_init(net, mpe_memory, sizeof mpe_memory - 8, &mpe), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_mpe_init(net, mpe_memory, sizeof mpe_memory, &mpe));
    CHECK_STATUS(surmise_mpe_state(mpe, 0, &state), SURMISE_NOT_READY);
    FINISH(surmise_mpe_run(mpe, 100));
    for (uint32_t variable = 0; variable < COUNT(best_world); variable++) {
        CHECK_OK(surmise_mpe_state(mpe, variable, &state));
        CHECK(state == best_world[variable]);
    }
    CHECK_OK(surmise_mpe_log_probability(mpe, &log_probability));
    CHECK_NEAR(log_probability, best_log_probability[0], 1e-5f);
    digest_float(log_probability);
}

static void check_joint(const surmise_bn *net)
{
    static const uint32_t causes[] = {MODEL_BURGLARY, MODEL_EARTHQUAKE};
    surmise_joint *joint;
    float table[4];
    CHECK_STATUS(surmise_joint_init(net, causes, 2, joint_memory, sizeof joint_memory - 8, &joint),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_joint_init(net, causes, 2, joint_memory, sizeof joint_memory, &joint));
    FINISH(surmise_joint_run(joint, 100));
    CHECK_STATUS(surmise_joint_table(joint, table, 3), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_joint_table(joint, table, 4));
    for (uint32_t entry = 0; entry < 4; entry++) CHECK_NEAR(table[entry], both_causes[entry], 1e-5f);
    digest(table, sizeof table);
}

static void check_sensors(const surmise_bn *net)
{
    surmise_sensors *sensors;
    uint32_t best;
    float value;
    CHECK_STATUS(surmise_sensors_init(net, MODEL_BURGLARY, sensors_memory, sizeof sensors_memory - 8, &sensors),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_sensors_init(net, MODEL_BURGLARY, sensors_memory, sizeof sensors_memory, &sensors));
    FINISH(surmise_sensors_run(sensors, 100));
    CHECK_OK(surmise_sensors_best(sensors, &best));
    CHECK(best == MODEL_ALARM);
    CHECK_STATUS(surmise_sensors_value(sensors, MODEL_JOHNCALLS, &value), SURMISE_NOT_FOUND);
    CHECK_OK(surmise_sensors_value(sensors, MODEL_EARTHQUAKE, &value));
    CHECK_NEAR(value, information_in_earthquake[0], 1e-5f);
    digest_float(value);
}

void test_main(void)
{
    static const float faint_call[] = {0.02f, 2.0f};
    const uint32_t burglary = MODEL_BURGLARY;
    surmise_bn *net;
    uint32_t count;
    float out[2];
    CHECK_OK(surmise_bn_init(model_image, MODEL_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
    CHECK_OK(surmise_bn_variable_count(net, &count));
    CHECK(count == COUNT(best_world));
    CHECK_OK(surmise_bn_state_count(net, MODEL_ALARM, &count));
    CHECK(count == MODEL_ALARM_COUNT);

    CHECK_STATUS(surmise_bn_observe_likelihood(net, MODEL_MARYCALLS, faint_call, 2), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_bn_enable_likelihoods(net, likelihoods, sizeof likelihoods));
    CHECK_OK(surmise_bn_observe(net, MODEL_ALARM, MODEL_ALARM_NO));
    CHECK_OK(surmise_bn_focus(net, &burglary, 1));
    CHECK_STATUS(surmise_bn_run(net, 1), SURMISE_PENDING);
    CHECK_OK(surmise_bn_forget_all(net));
    CHECK_OK(surmise_bn_observe(net, MODEL_JOHNCALLS, MODEL_JOHNCALLS_YES));
    CHECK_OK(surmise_bn_observe_likelihood(net, MODEL_MARYCALLS, faint_call, 2));
    CHECK_OK(surmise_bn_abandon(net));
    FINISH(surmise_bn_run(net, 100));

    check_explanation(net);
    check_joint(net);
    check_sensors(net);
    CHECK_OK(surmise_bn_marginal(net, MODEL_BURGLARY, out, 2));
    CHECK_NEAR(out[1], both_causes[2] + both_causes[3], 1e-5f);
    CHECK_STATUS(surmise_bn_marginal(net, MODEL_ALARM, out, 2), SURMISE_OUTSIDE_PLAN);
    CHECK_STATUS(surmise_bn_marginal(net, MODEL_BURGLARY, NULL, 2), SURMISE_NULL_POINTER);
    CHECK_STATUS(surmise_bn_run(NULL, 1), SURMISE_NULL_POINTER);
    report("RAM bytes", sizeof memory + sizeof likelihoods + sizeof mpe_memory + sizeof joint_memory + sizeof sensors_memory);
}
